package channel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A run's objects have no slash in their names, as Heat takes a signal URL's last two segments for container and object.
const (
	resultSuffix   = "result"
	progressSuffix = "progress"
	cancelSuffix   = "cancel"
	openSuffix     = "open"
)

// maxRawResultBytes is above wire.MaxResultBytes because other agents trim less.
const maxRawResultBytes = 8 << 20

// Mailbox locates the objects that hold one run's result, progress and cancellation. It holds no secret.
type Mailbox struct {
	// Container is for people to read. A Mailbox is stored in Heat, which is not trusted to name a container.
	Container string `json:"container"`
	Token     string `json:"token"`
	// Expires is when the run's signed URLs stop working.
	Expires time.Time `json:"expires"`
	// Replies is set for a command, whose mailbox also holds its caller's wire.CommandReply.
	Replies bool `json:"replies,omitempty"`
}

func (box Mailbox) object(suffix string) string { return RunPrefix + box.Token + "-" + suffix }

// Mailboxes is the part of a Channel that is the same wherever mailboxes are objects in a container.
type Mailboxes struct {
	Store store.Store
	// Locate returns the container of a run's objects, or ErrGone.
	Locate func(context.Context, Mailbox) (string, error)
}

// Inputs tell an agent how to use the mailbox.
func (box Mailbox) Inputs(signer store.Signer) []wire.Input {
	return []wire.Input{
		wire.TextInput(wire.InputSignalTransport, "TEMP_URL_SIGNAL"),
		wire.TextInput(wire.InputSignalID, signer.URL(http.MethodPut, box.object(resultSuffix), box.Expires)),
		wire.TextInput(wire.InputSignalVerb, http.MethodPut),
		wire.TextInput(wire.InputProgressURL, signer.URL(http.MethodPut, box.object(progressSuffix), box.Expires)),
		wire.TextInput(wire.InputCancelURL, signer.URL(http.MethodGet, box.object(cancelSuffix), box.Expires)),
	}
}

// Result turns an answer that cannot be read into a failure that says so.
func (m Mailboxes) Result(ctx context.Context, box Mailbox) (*wire.Result, error) {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return nil, IgnoreGone(err)
	}
	object, err := m.Store.Get(ctx, container, box.object(resultSuffix), maxRawResultBytes)
	if errors.Is(err, store.ErrTooLarge) {
		return &wire.Result{ExitCode: 1, Reason: fmt.Sprintf("the agent sent a result of more than %d MiB", maxRawResultBytes>>20)}, nil
	}
	if err != nil || len(object.Body) == 0 {
		return nil, store.IgnoreNotFound(err)
	}
	var result wire.Result
	if json.Unmarshal(object.Body, &result) != nil {
		result = wire.Result{ExitCode: 1, Reason: "the agent sent a result that is not a JSON object"}
	}
	return &result, nil
}

// Answered returns when the result came, by the store's clock, or zero if there is none.
func (m Mailboxes) Answered(ctx context.Context, box Mailbox) (time.Time, error) {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return time.Time{}, err
	}
	result, err := m.Store.Stat(ctx, container, box.object(resultSuffix))
	return result.Modified, store.IgnoreNotFound(err)
}

func (m Mailboxes) Progress(ctx context.Context, box Mailbox) (*wire.Progress, error) {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return nil, IgnoreGone(err)
	}
	progress, _, err := ReadReport[wire.Progress](ctx, m.Store, container, box.object(progressSuffix), wire.MaxProgressBytes)
	return progress, err
}

// Cancel writes an object that lasts as long as the run's URLs, so that a stale document cannot bring the run back.
func (m Mailboxes) Cancel(ctx context.Context, box Mailbox) error {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return IgnoreGone(err)
	}
	err = m.Store.PutTemporary(ctx, container, box.object(cancelSuffix), []byte("{}"), max(time.Until(box.Expires), time.Minute))
	return store.IgnoreNotFound(err)
}

func (m Mailboxes) Clear(ctx context.Context, box Mailbox, answered bool) error {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return IgnoreGone(err)
	}
	var deletes errgroup.Group
	for _, suffix := range []string{resultSuffix, progressSuffix} {
		deletes.Go(func() error { return m.Store.Delete(ctx, container, box.object(suffix)) })
	}
	if box.Replies {
		deletes.Go(func() error { return m.Store.Delete(ctx, container, box.ReplyObject()) })
	}
	err = deletes.Wait()
	if err != nil || !answered {
		return err
	}
	return m.Store.Delete(ctx, container, box.object(cancelSuffix))
}

// ReadReport reads what a machine wrote. A machine can write anything, so what cannot be read counts as absent.
func ReadReport[T any](ctx context.Context, objects store.Objects, container, name string, limit int64) (*T, store.Object, error) {
	object, err := objects.Get(ctx, container, name, limit)
	if err != nil && !errors.Is(err, store.ErrTooLarge) {
		return nil, object, store.IgnoreNotFound(err)
	}
	var report *T
	if json.Unmarshal(object.Body, &report) != nil {
		report = nil
	}
	return report, object, nil
}
