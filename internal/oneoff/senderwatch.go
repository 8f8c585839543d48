package oneoff

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// lookInterval is how often a fetch looks whether its machine is still there.
const lookInterval = 2 * time.Second

// errAnswered stops the wait for parts, as the machine has sent its result.
var errAnswered = errors.New("the machine has answered")

// silenceError is a machine that shows no sign of life. Its text follows the machine's name.
type silenceError struct {
	started bool
	limit   time.Duration
}

func (e *silenceError) Error() string {
	if e.started {
		return fmt.Sprintf("stopped sending the file, and has been silent for %s", e.limit)
	}
	return fmt.Sprintf("%v within %s", ErrNoAnswer, e.limit)
}

// senderWatch waits for the result of a fetch, for as long as the machine shows that it is there.
type senderWatch struct {
	run        *run.Run
	answerTime time.Duration
	// progress is nil until the machine has begun. heard is when it last changed, and looked when it was last read.
	progress      *wire.Progress
	heard, looked time.Time
}

// await returns errAnswered for the result. It looks most often at first, and again once the file is received.
func (w *senderWatch) await(ctx context.Context, received <-chan struct{}) error {
	began := time.Now()
	for {
		_, err := w.look(ctx)
		if err != nil && !openstack.IsTransient(err) {
			return err
		}
		select {
		case <-received:
			return openstack.Wait(ctx, w.look)
		case <-time.After(min(100*time.Millisecond+time.Since(began)/6, time.Second)):
		}
	}
}

// look is never done, since every end of the wait has to stop the rest of the fetch too.
func (w *senderWatch) look(ctx context.Context) (done bool, err error) {
	result, err := w.run.Channel.Result(ctx, *w.run.Mailbox)
	if result != nil {
		return false, errAnswered
	}
	if err != nil || time.Since(w.looked) < lookInterval {
		return false, err
	}
	w.looked = time.Now()
	progress, err := w.run.Channel.Progress(ctx, *w.run.Mailbox)
	if err != nil {
		return false, err
	}
	if progress != nil && (w.progress == nil || progress.Tail != w.progress.Tail) {
		w.progress, w.heard = progress, time.Now()
	}
	silence := time.Since(w.heard)
	switch {
	case w.progress != nil && silence > wire.FetchPatience:
		return false, &silenceError{started: true, limit: wire.FetchPatience}
	case w.progress != nil:
		return false, nil
	case silence > w.answerTime:
		return false, &silenceError{limit: w.answerTime}
	}
	return false, w.run.KeepVisible(ctx)
}
