package oneoff

import (
	"context"
	"crypto/ecdh"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const downloadsAtOnce = 3

var (
	errOutOfTime = errors.New("the time ran out")
	errMixed     = errors.New("the parts do not have the digest that the machine gave. Its agent was restarted, or another machine has this node too. Try again")
)

// receiver is this end of a fetch. Package agent/parts has the other.
type receiver struct {
	Fetch
	read  wire.FileRead
	key   *ecdh.PrivateKey
	parts *channel.Parts
	// digest and size belong to the part whose turn it is.
	digest hash.Hash
	size   int64
	// moved wakes keepWindow.
	moved chan struct{}

	mutex sync.Mutex
	// taken counts the parts that are written and removed. count is a guess until the first part says the file's size.
	taken, count int
}

func newReceiver(fetch Fetch, read wire.FileRead, key *ecdh.PrivateKey) *receiver {
	return &receiver{Fetch: fetch, read: read, key: key, digest: sha256.New(), moved: make(chan struct{}, 1), count: wire.WindowParts}
}

func (r *receiver) position() (taken, count int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.taken, r.count
}

func (r *receiver) isComplete() bool {
	taken, count := r.position()
	return taken == count
}

// receive returns nil once the machine has sent its result, good or bad.
func (r *receiver) receive(ctx context.Context, started *run.Run, answerTime time.Duration) error {
	r.parts = new(started.Channel.Parts(*started.Mailbox))
	watch := &senderWatch{run: started, answerTime: answerTime, heard: time.Now(), looked: time.Now()}
	received := make(chan struct{})
	work, working := errgroup.WithContext(ctx)
	work.Go(func() error { return r.keepWindow(working) })
	work.Go(func() error { return watch.await(working, received) })
	work.Go(func() error {
		defer close(received)
		return r.takeAll(working)
	})
	err := work.Wait()
	switch {
	case errors.Is(err, errAnswered):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errOutOfTime
	}
	return err
}

// keepWindow writes the window whenever it has moved, and otherwise at each beat.
func (r *receiver) keepWindow(ctx context.Context) error {
	for beat := 1; ctx.Err() == nil; beat++ {
		taken, count := r.position()
		landing, cancel := openstack.Overtime(ctx) // a write that is cut off may land after clear
		err := r.parts.SetWindow(landing, taken, count, beat)
		cancel()
		if err != nil {
			return fmt.Errorf("asking for the next parts of the file: %w", err)
		}
		select {
		case <-ctx.Done():
		case <-r.moved:
		case <-time.After(wire.FetchBeat):
		}
	}
	return ctx.Err()
}

// takeAll downloads a few parts together, which take turns to be written.
func (r *receiver) takeAll(ctx context.Context) error {
	turn := make(chan struct{})
	close(turn)
	if err := r.take(ctx, 0, turn); err != nil {
		return err
	}
	_, count := r.position()
	downloads, downloading := errgroup.WithContext(ctx)
	downloads.SetLimit(downloadsAtOnce)
	for index := 1; index < count && downloading.Err() == nil; index++ {
		own, next := turn, make(chan struct{})
		turn = next
		downloads.Go(func() error {
			err := r.take(downloading, index, own)
			if err == nil {
				close(next)
			}
			return err
		})
	}
	if err := downloads.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (r *receiver) take(ctx context.Context, index int, turn <-chan struct{}) error {
	part, err := r.download(ctx, index)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-turn:
	}
	if index == 0 {
		r.size = part.FileSize
	}
	r.digest.Write(part.Content)
	if part.FileSize != r.size || part.Digest != [sha256.Size]byte(r.digest.Sum(nil)) {
		return errMixed
	}
	if err := r.write(ctx, part.Content); err != nil {
		return err
	}
	if r.Progress != nil {
		r.Progress(int64(index)*wire.PartBytes+int64(len(part.Content)), r.size)
	}
	r.moveWindow(index + 1)
	return nil
}

// download also removes the part, so that the store holds none outside the window.
func (r *receiver) download(ctx context.Context, index int) (wire.Part, error) {
	var sealed []byte
	err := openstack.Wait(ctx, func(ctx context.Context) (done bool, err error) {
		sealed, err = r.parts.Get(ctx, index)
		return len(sealed) > 0, err
	})
	if err == nil {
		err = r.parts.Remove(ctx, index)
	}
	if err != nil {
		return wire.Part{}, fmt.Errorf("receiving a part of the file: %w", err)
	}
	return r.read.OpenPart(r.key, index, sealed)
}

// write leaves a write behind if it goes on well past the end of ctx, since a pipe that nobody reads holds it up without end.
func (r *receiver) write(ctx context.Context, content []byte) error {
	done := make(chan error, 1)
	go func() {
		_, err := r.To.Write(content)
		done <- err
	}()
	select {
	case <-ctx.Done():
	case err := <-done:
		return err
	}
	select {
	case <-done:
	case <-time.After(lastWriteTime):
	}
	return ctx.Err()
}

func (r *receiver) moveWindow(taken int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.taken, r.count = taken, wire.PartsIn(r.size)
	select {
	case r.moved <- struct{}{}:
	default:
	}
}

// clear removes what is left of the transfer. If this process is killed first, the node's next Sweep does.
func (r *receiver) clear(ctx context.Context) {
	if r.parts == nil {
		return
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	taken, count := r.position()
	run.LogFailure(ctx, "remove the parts of the file", r.parts.Clear(ctx, taken, min(taken+wire.WindowParts, count)))
}
