//go:build linux

package oneoff_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/parts"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/readfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// fetchRig has the agent's real sender on a machine in memory. Use it inside synctest.Test.
type fetchRig struct {
	*deploymenttest.Project
	t       *testing.T
	machine *deploymenttest.Machine
	file    string
	// stopAgent ends the sender where it is, and keeps the machine from answering.
	stopAgent context.CancelFunc
	// alter may change a request of the sender's, or fail it.
	alter func(*web.Request) error

	mutex sync.Mutex
	// methods has, by object, those that the sender has used. mostParts is the most that the store has held.
	methods   map[string][]string
	mostParts int
	sendErr   error
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFetchRig(t *testing.T, content []byte) *fetchRig {
	r := &fetchRig{Project: deploymenttest.NewProject(), t: t, file: filepath.Join(t.TempDir(), "log"), methods: map[string][]string{}}
	check(t, os.WriteFile(r.file, content, 0o600))
	var agent context.Context
	agent, r.stopAgent = context.WithCancel(t.Context())
	r.machine = r.StartMachine(t, "web", func(run deploymenttest.Run) int {
		err := parts.Send(r.untilCancelled(agent, run.Config), r, run.Config)
		if agent.Err() != nil {
			<-t.Context().Done()
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.sendErr = err
		if err != nil {
			return 1
		}
		return 0
	})
	return r
}

func (r *fetchRig) untilCancelled(ctx context.Context, run wire.Config) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			reply, err := r.Store.Client().Get(run.InputText(wire.InputCancelURL))
			if err != nil || reply.StatusCode == http.StatusOK {
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}()
	return ctx
}

func (r *fetchRig) Do(_ context.Context, request web.Request) (web.Reply, error) {
	if r.alter != nil {
		if err := r.alter(&request); err != nil {
			return web.Reply{}, err
		}
	}
	outgoing, err := http.NewRequest(request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		return web.Reply{}, err
	}
	reply, err := r.Store.Client().Do(outgoing)
	if err != nil {
		return web.Reply{}, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	object := path.Base(outgoing.URL.Path)
	r.methods[object] = append(r.methods[object], request.Method)
	r.mostParts = max(r.mostParts, len(r.objects("-part-")))
	if reply.StatusCode >= http.StatusMultipleChoices {
		return web.Reply{}, &web.StatusError{Code: reply.StatusCode}
	}
	body, err := io.ReadAll(reply.Body)
	return web.Reply{Body: body}, err
}

// objects returns the names of those in the store that have a text in them.
func (r *fetchRig) objects(text string) (names []string) {
	for _, object := range r.Store.Paths() {
		if strings.Contains(object, text) {
			names = append(names, path.Base(object))
		}
	}
	return names
}

// fetch calls afterFirst, unless it is nil, once the first part has been written.
func (r *fetchRig) fetch(ctx context.Context, process *deploymenttest.Process, afterFirst func()) ([]byte, error) {
	var got bytes.Buffer
	err := oneoff.FetchFile(ctx, process.Nodes.Channels(), oneoff.Fetch{
		ServerID: r.machine.Node.ID, Path: r.file, To: &got, Timeout: oneoff.DefaultFetchTimeout,
		Progress: func(received, _ int64) {
			if received == wire.PartBytes && afterFirst != nil {
				afterFirst()
			}
		},
	})
	return got.Bytes(), err
}

func (r *fetchRig) newProcess() *deploymenttest.Process { return r.NewProcess(deploymenttest.Never) }

func (r *fetchRig) expectNothingLeft() {
	r.t.Helper()
	if left := r.objects("/" + channel.RunPrefix); len(left) > 0 {
		r.t.Errorf("the store still has %v", left)
	}
}

func (r *fetchRig) senderError() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.sendErr
}

// longFile has more parts than a window.
var longFile = sync.OnceValue(func() []byte {
	content := make([]byte, (wire.WindowParts+2)*wire.PartBytes+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
})

func TestFetchGivesEachSizeSealedThroughAWindow(t *testing.T) {
	for _, size := range []int{0, 1, wire.PartBytes - 1, wire.PartBytes, wire.PartBytes + 1, len(longFile())} {
		synctest.Test(t, func(t *testing.T) {
			r := newFetchRig(t, longFile()[:size])
			r.alter = func(request *web.Request) error {
				if bytes.Contains(request.Body, longFile()[:32]) {
					t.Error("the content went to the store as it is")
				}
				return nil
			}
			// A receiver that is slow for longer than either end's patience is still waited for.
			got, err := r.fetch(t.Context(), r.newProcess(), func() { time.Sleep(3 * wire.FetchPatience) })
			if err != nil || !bytes.Equal(got, longFile()[:size]) {
				t.Fatalf("got %d of %d bytes: %v", len(got), size, err)
			}
			r.expectNothingLeft()
			if r.mostParts > wire.WindowParts {
				t.Errorf("the store held %d parts", r.mostParts)
			}
			for object, methods := range r.methods {
				if slices.Contains(methods, http.MethodGet) && slices.Contains(methods, http.MethodPut) {
					t.Errorf("the machine can both read and write %s", object)
				}
			}
		})
	}
}

func TestFetchOfAFileThatChanges(t *testing.T) {
	other := bytes.Repeat([]byte("new "), len(longFile())/4+1)
	changes := map[string]struct {
		change   func(file string) error
		succeeds bool
	}{
		"grows": {func(file string) error { return os.Truncate(file, 2*int64(len(longFile()))) }, true},
		"is rotated": {func(file string) error {
			return errors.Join(os.Rename(file, file+".1"), os.WriteFile(file, other, 0o600))
		}, true},
		"is truncated":                {func(file string) error { return os.Truncate(file, 0) }, false},
		"is truncated and grows back": {func(file string) error { return os.WriteFile(file, other, 0o600) }, false},
	}
	for name, c := range changes {
		synctest.Test(t, func(t *testing.T) {
			r := newFetchRig(t, longFile())
			got, err := r.fetch(t.Context(), r.newProcess(), func() {
				if err := c.change(r.file); err != nil {
					t.Error(err)
				}
			})
			if (err == nil) != c.succeeds || !bytes.HasPrefix(longFile(), got) || c.succeeds && len(got) != len(longFile()) {
				t.Errorf("of a file that %s came %d bytes: %v", name, len(got), err)
			}
			if !c.succeeds && !errors.Is(r.senderError(), readfile.ErrChanged) {
				t.Errorf("of a file that %s the machine said: %v", name, r.senderError())
			}
			r.expectNothingLeft()
		})
	}
}

func TestFetchMeetsAFault(t *testing.T) {
	isPart := func(request *web.Request, index string) bool {
		return strings.Contains(request.URL, "-part-"+index+"?")
	}
	faults := map[string]struct {
		arrange func(r *fetchRig, interrupt func()) (afterFirst func())
		want    string
	}{
		"Ctrl-C":          {func(_ *fetchRig, interrupt func()) func() { return interrupt }, "was cancelled"},
		"a dead agent":    {func(r *fetchRig, _ func()) func() { return r.stopAgent }, "stopped sending the file"},
		"an absent agent": {func(r *fetchRig, _ func()) func() { r.machine.Down.Store(true); return nil }, "did not answer within 36s"},
		"a damaged part": {func(r *fetchRig, _ func()) func() {
			r.alter = func(request *web.Request) error {
				if isPart(request, "1") {
					request.Body[100] ^= 1
				}
				return nil
			}
			return nil
		}, "damaged"},
		"a full store": {func(r *fetchRig, _ func()) func() {
			r.alter = func(request *web.Request) error {
				if isPart(request, "2") {
					return &web.StatusError{Code: http.StatusRequestEntityTooLarge}
				}
				return nil
			}
			return nil
		}, "says"},
		"a short outage": {func(r *fetchRig, _ func()) func() {
			over := time.Now().Add(15 * time.Second)
			r.alter = func(*web.Request) error {
				if time.Until(over) > 0 && len(r.objects("-part-")) > 0 {
					return &web.StatusError{Code: http.StatusServiceUnavailable}
				}
				return nil
			}
			return nil
		}, ""},
	}
	for name, fault := range faults {
		synctest.Test(t, func(t *testing.T) {
			r := newFetchRig(t, longFile())
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			began := time.Now()
			_, err := r.fetch(ctx, r.newProcess(), fault.arrange(r, interrupt))
			if (err == nil) != (fault.want == "") || err != nil && !strings.Contains(err.Error(), fault.want) {
				t.Errorf("%s gave: %v", name, err)
			}
			if waited := time.Since(began); waited > time.Minute {
				t.Errorf("%s took %s of the rig's time", name, waited)
			}
			r.expectNothingLeft()
		})
	}
}

func TestAKilledFetchLeavesNoContentAndIsSwept(t *testing.T) {
	killed := true
	for writes := 0; killed; writes++ {
		synctest.Test(t, func(t *testing.T) {
			r := newFetchRig(t, longFile()[:wire.PartBytes+1])
			process := r.NewProcess(writes)
			_, _ = r.fetch(t.Context(), process, nil) // a killed process tells nobody
			killed = process.Killed()
			time.Sleep(wire.FetchPatience + 10*time.Second)
			for _, name := range r.objects("-part-") {
				part, err := r.Store.Get(t.Context(), r.machine.Node.Container(), name, wire.MaxSealedPartBytes)
				if err != nil || len(part.Body) > 0 {
					t.Errorf("after %d writes, %s keeps %d bytes: %v", writes, name, len(part.Body), err)
				}
			}
			check(t, r.newProcess().Nodes.Channel(r.machine.Node.ID).Sweep(t.Context(), "", nil))
			for _, name := range r.objects("/" + channel.RunPrefix) {
				t.Errorf("after %d writes and a sweep, %s is left", writes, name)
			}
		})
	}
}

func TestASweepSparesAFetchThatGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFetchRig(t, longFile())
		got, err := r.fetch(t.Context(), r.newProcess(), func() {
			time.Sleep(10 * time.Minute)
			if err := r.newProcess().Nodes.Channel(r.machine.Node.ID).Sweep(t.Context(), "", nil); err != nil {
				t.Error(err)
			}
		})
		if err != nil || !bytes.Equal(got, longFile()) {
			t.Errorf("got %d bytes: %v", len(got), err)
		}
	})
}

func TestFetchOnASlowUplinkSitsOutAFailedReadOfTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFetchRig(t, longFile())
		lastRead, failures := time.Now(), 0
		r.alter = func(request *web.Request) error {
			if strings.Contains(request.URL, "-part-") {
				time.Sleep(2 * wire.FetchPatience)
			}
			if request.Method != http.MethodGet {
				return nil
			}
			pause := time.Since(lastRead)
			lastRead = time.Now()
			if pause > wire.FetchPatience {
				failures++
				return errors.New("the connection was reset")
			}
			return nil
		}
		got, err := r.fetch(t.Context(), r.newProcess(), nil)
		if err != nil || !bytes.Equal(got, longFile()) || failures == 0 {
			t.Errorf("got %d bytes after %d failed reads: %v", len(got), failures, err)
		}
	})
}

// slowWriter takes its time over each write.
type slowWriter struct {
	takes time.Duration
	busy  atomic.Bool
}

func (w *slowWriter) Write(content []byte) (int, error) {
	w.busy.Store(true)
	defer w.busy.Store(false)
	time.Sleep(w.takes)
	return len(content), nil
}

func TestAFetchThatFailsWaitsForAWriteUnlessItHangs(t *testing.T) {
	leftBehind := map[time.Duration]bool{}
	const quick, hung = 900 * time.Millisecond, time.Hour
	for _, takes := range []time.Duration{quick, hung} {
		for writes, killed := 0, true; killed && !leftBehind[takes]; writes++ {
			synctest.Test(t, func(t *testing.T) {
				r := newFetchRig(t, longFile()[:wire.PartBytes+1])
				process, to := r.NewProcess(writes), &slowWriter{takes: takes}
				fetch := oneoff.Fetch{ServerID: r.machine.Node.ID, Path: r.file, To: to, Timeout: oneoff.DefaultFetchTimeout}
				_ = oneoff.FetchFile(t.Context(), process.Nodes.Channels(), fetch) // a killed process tells nobody
				killed, leftBehind[takes] = process.Killed(), to.busy.Load()
				time.Sleep(takes)
			})
		}
	}
	if leftBehind[quick] || !leftBehind[hung] {
		t.Errorf("whether a write was left behind, by its time: %v", leftBehind)
	}
}
