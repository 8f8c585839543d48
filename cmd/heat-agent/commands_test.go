//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// commandRig is the real agent and the real caller of commands, with a store in memory between them.
type commandRig struct {
	*host
	project *deploymenttest.Project
	node    *node.Node
	config  string
	// outage fails all of the machines' requests.
	outage atomic.Bool
	// upgrade, if set, is put in the document's settings.
	upgrade atomic.Pointer[wire.Upgrade]
	// sent has all that the machines have written.
	sent lockedBuffer
}

func newCommandRig(t *testing.T) *commandRig {
	t.Parallel()
	r := &commandRig{project: deploymenttest.NewProject()}
	var err error
	r.node, err = r.project.NewProcess(deploymenttest.Never).Nodes.Create(t.Context(), node.Spec{Name: "web", PollInterval: "100ms"})
	must(t, err)
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.config = strings.ReplaceAll(r.node.AgentConfig, memstore.Address, server.URL)
	r.host = newHost(t, r.config).start()
	eventually(t, "a stored status", func() bool {
		status, _ := r.project.NewProcess(deploymenttest.Never).Nodes.Channel(r.node.ID).Status(t.Context())
		return status != nil
	})
	return r
}

// ServeHTTP puts its own address in the URLs of the document.
func (r *commandRig) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	if r.outage.Load() {
		reply.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	request.Body = io.NopCloser(io.TeeReader(request.Body, &r.sent))
	if !strings.HasSuffix(request.URL.Path, "/document") {
		r.project.Store.ServeHTTP(reply, request)
		return
	}
	stored := httptest.NewRecorder()
	r.project.Store.ServeHTTP(stored, httptest.NewRequest(http.MethodGet, request.URL.String(), nil))
	document := stored.Body.String()
	if upgrade := r.upgrade.Load(); upgrade != nil {
		document = strings.Replace(document, `"node_id":`, fmt.Sprintf(`"upgrade":%s,"node_id":`, wire.Encode(upgrade)), 1)
	}
	_, _ = io.WriteString(reply, strings.ReplaceAll(document, memstore.Address, "http://"+request.Host))
}

// call is a command in a process of its own.
type call struct {
	stdout, stderr lockedBuffer
	exit           oneoff.Exit
	err            error
	interrupt      context.CancelFunc
	// killed fails all of its further writes.
	killed atomic.Bool
	done   chan struct{}
}

func (r *commandRig) begin(command oneoff.Command, args ...string) *call {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	c := &call{interrupt: cancel, done: make(chan struct{})}

	watched := r.project.Store.Watched(func(memstore.Write) error {
		if c.killed.Load() {
			return deploymenttest.ErrKilled
		}
		return nil
	})
	cloud := r.project.NewProcess(deploymenttest.Never)
	nodes := node.New(node.Config{Store: watched, Heat: cloud, Nova: cloud, Cloud: cloud})
	command.ServerID, command.Args, command.Stderr = r.node.ID, args, &c.stderr
	if command.Stdout == nil {
		command.Stdout = &c.stdout
	}
	if command.Timeout == 0 {
		command.Timeout = time.Hour
	}
	go func() {
		defer close(c.done)
		c.exit, c.err = oneoff.RunCommand(ctx, nodes.Channels(), command)
	}()
	r.t.Cleanup(func() {
		cancel()
		<-c.done
	})
	return c
}

func (r *commandRig) shell(command oneoff.Command, script string) *call {
	return r.begin(command, "sh", "-c", script)
}

func (c *call) wait() *call {
	<-c.done
	return c
}

func (c *call) failure() string { return fmt.Sprint(c.wait().err) }

// sleeper starts a command that does not end, and returns its process id.
func (r *commandRig) sleeper(command oneoff.Command) (*call, int) {
	c := r.shell(command, `echo ran >>"$HOST/ran"; echo $$; exec sleep 600`)
	eventually(r.t, "the command's start", func() bool { return strings.HasSuffix(c.stdout.String(), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(c.stdout.String()))
	must(r.t, err)
	return c, pid
}

func (r *commandRig) awaitGone(pid int) {
	eventually(r.t, "the end of the process", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func (r *commandRig) leftovers() string {
	return strings.Join(slices.DeleteFunc(r.project.Store.Paths(), func(path string) bool { return !strings.Contains(path, "/run-") }), " ")
}

// gate is a reader of output that takes nothing until it is opened.
type gate struct {
	lockedBuffer
	open chan struct{}
}

func (g *gate) Write(data []byte) (int, error) {
	<-g.open
	return g.lockedBuffer.Write(data)
}

func TestACommandsBytesArriveAsTheyAre(t *testing.T) {
	r := newCommandRig(t)
	args := []string{"", "two words", "$HOME;*", "new\nline", "\xff\xfe", "plum-7731"}
	c := r.begin(oneoff.Command{}, append([]string{"sh", "-c", `printf '%s\0' "$@"; printf '\033\377' >&2; exit 194`, "-"}, args...)...).wait()
	must(t, c.err)
	equal(t, "stdout", c.stdout.String(), strings.Join(args, "\x00")+"\x00")
	equal(t, "stderr", c.stderr.String(), "\x1b\xff")
	equal(t, "exit", c.exit, oneoff.Exit{Code: 194})
	equal(t, "reboots", r.read("reboots"), "")

	missing := r.begin(oneoff.Command{}, "ls -l | wc").wait()
	equal(t, "a missing program's code", missing.exit.Code, 127)
	contains(t, missing.exit.Reason, "sh -c")
	equal(t, "a signal's code", r.shell(oneoff.Command{}, "kill -9 $$").wait().exit.Code, 137)
	equal(t, "an unknown user", r.begin(oneoff.Command{User: "no-such-user"}, "true").failure(), `user "no-such-user" does not exist on this node`)
	equal(t, "leftovers", r.leftovers(), "")
}

func TestASlowReaderHoldsTheCommandUpAndLosesNothing(t *testing.T) {
	r := newCommandRig(t)
	content := make([]byte, 12<<20)
	_, _ = rand.Read(content)
	r.write("large", string(content))
	reader := &gate{open: make(chan struct{})}
	const short = 5 * time.Second
	c := r.shell(oneoff.Command{Stdout: reader, Patience: short}, `cat "$HOST/large"; echo >"$HOST/ended"`)
	time.Sleep(short + time.Second)
	equal(t, "whether it has ended", r.read("ended"), "")
	close(reader.open)
	must(t, c.wait().err)
	equal(t, "the output", digest(reader.String()), digest(string(content)))
	equal(t, "leftovers", r.leftovers(), "")
}

func TestOutputThatIsSkippedIsAFailure(t *testing.T) {
	r := newCommandRig(t)
	c := r.begin(oneoff.Command{}, "yes")
	eventually(t, "output", func() bool { return c.stdout.String() != "" })
	c.interrupt()
	contains(t, c.failure(), "interrupted", "bytes of the command's output were skipped")
	equal(t, "what came", strings.Trim(strings.ReplaceAll(c.stdout.String(), "y\n", ""), "y"), "")

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	defer full.Close()
	for _, script := range []string{"echo short", "yes"} {
		equal(t, script+" to a full disk", errors.Is(r.shell(oneoff.Command{Stdout: full}, script).wait().err, syscall.ENOSPC), true)
	}
	equal(t, "leftovers", r.leftovers(), "")
}

func TestCommandsRunTogetherUpToALimit(t *testing.T) {
	r := newCommandRig(t)
	var calls []*call
	var pids []int
	for range wire.MaxCommands {
		c, pid := r.sleeper(oneoff.Command{})
		calls, pids = append(calls, c), append(pids, pid)
	}
	contains(t, r.begin(oneoff.Command{}, "true").failure(), "limit of 8 commands")
	for _, c := range calls {
		c.interrupt()
	}
	for i, c := range calls {
		equal(t, "the error", c.failure(), "interrupted; the command was stopped")
		r.awaitGone(pids[i])
	}
	slow := r.shell(oneoff.Command{Timeout: time.Second}, "echo so far; sleep 600").wait()
	equal(t, "timed out", errors.Is(slow.err, oneoff.ErrTimedOut), true)
	equal(t, "its output", slow.stdout.String(), "so far\n")
	equal(t, "leftovers", r.leftovers(), "")
}

func TestACommandEndsWhenItsCallerIsKilled(t *testing.T) {
	r := newCommandRig(t)
	c, pid := r.sleeper(oneoff.Command{Patience: 5 * time.Second})
	c.killed.Store(true)
	r.awaitGone(pid)
	eventually(t, "a result", func() bool { return strings.Contains(r.leftovers(), "-result") })

	// This one is killed before the machine has seen it.
	r.outage.Store(true)
	late := r.shell(oneoff.Command{Patience: time.Second}, `echo late >>"$HOST/ran"`)
	eventually(t, "the second command in the document", func() bool {
		document, _ := r.project.Store.Get(t.Context(), r.node.Container(), "document", wire.MaxDocumentBytes)
		return strings.Count(string(document.Body), "patience_ms") == 2
	})
	late.killed.Store(true)
	r.outage.Store(false)
	eventually(t, "its result", func() bool { return strings.Count(r.leftovers(), "-result") == 2 })
	equal(t, "runs", r.read("ran"), "ran\n")

	r.project.Store.Advance(2 * time.Minute)
	must(t, r.begin(oneoff.Command{}, "true").wait().err)
	equal(t, "leftovers after the next command", r.leftovers(), "")
}

func TestACommandRunsOnceWhateverBecomesOfItsAgent(t *testing.T) {
	r := newCommandRig(t)
	stopped, pid := r.sleeper(oneoff.Command{})
	r.stop()
	contains(t, stopped.failure(), "the agent was stopped")
	r.awaitGone(pid)

	r.start()
	killed, pid := r.sleeper(oneoff.Command{})
	r.kill()
	r.start()
	contains(t, killed.failure(), "stopped while the command ran")
	r.awaitGone(pid)

	silent, pid := r.sleeper(oneoff.Command{Patience: 5 * time.Second})
	r.kill()
	contains(t, silent.failure(), "has sent nothing for 5s", "How the command ended is unknown")
	r.start()
	r.awaitGone(pid)
	must(t, r.begin(oneoff.Command{}, "true").wait().err)
	equal(t, "runs", r.read("ran"), "ran\nran\nran\n")
	equal(t, "leftovers", r.leftovers(), "")
}

func TestOnlyOneOfTwoMachinesRunsACommand(t *testing.T) {
	r := newCommandRig(t)
	other := newHost(t, r.config).start()
	other.awaitStatus(r.node.ID)
	var calls sync.WaitGroup
	for range 4 {
		c := r.shell(oneoff.Command{}, `echo ran >>"$HOST/ran"; sleep 1; echo plum-7731`)
		calls.Go(func() { equal(t, "the output and error", c.wait().stdout.String()+c.failure(), "plum-7731\n<nil>") })
	}
	calls.Wait()
	equal(t, "runs", r.read("ran")+other.read("ran"), strings.Repeat("ran\n", 4))
}

func TestAnUpgradeWaitsForCommands(t *testing.T) {
	r := newCommandRig(t)
	c, _ := r.sleeper(oneoff.Command{})
	// It fails at once, and the agent notes that.
	r.upgrade.Store(&wire.Upgrade{URL: memstore.Address + "/agent", SHA256: digest("newer")})
	must(t, r.begin(oneoff.Command{}, "sleep", "2").wait().err)
	equal(t, "tries beside a command", r.read("state/upgrade.json"), "")
	c.interrupt()
	r.awaitFile("state/upgrade.json")
}
