package channel

import (
	"context"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// RunPrefix starts the name of every object of a run.
	RunPrefix    = "run-"
	oneOffSuffix = "one-off"
	replySuffix  = "reply"
)

// OneOffObject names the object that holds a one-off run.
func (box Mailbox) OneOffObject() string { return box.object(oneOffSuffix) }

// IsOneOffObject reports whether a name is one that OneOffObject returns.
func IsOneOffObject(name string) bool {
	return strings.HasPrefix(name, RunPrefix) && strings.HasSuffix(name, "-"+oneOffSuffix)
}

// ReplyObject names the object that Reply writes.
func (box Mailbox) ReplyObject() string { return box.object(replySuffix) }

func (m Mailboxes) Reply(ctx context.Context, box Mailbox, reply wire.CommandReply) error {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return err
	}
	err = m.Store.Put(ctx, container, box.ReplyObject(), wire.Encode(reply))
	if store.IsNotFound(err) {
		return ErrGone
	}
	return err
}

// Traces is what an agent has left in a mailbox.
type Traces struct {
	Started, Ended bool
	// ResultAge is how long the result has been there.
	ResultAge time.Duration
}

// Traces fetches neither the result nor the progress.
func (m Mailboxes) Traces(ctx context.Context, box Mailbox) (traces Traces, err error) {
	container, err := m.Locate(ctx, box)
	if err != nil {
		return traces, err
	}
	traces.Started, err = store.Has(ctx, m.Store, container, box.object(progressSuffix))
	if err != nil {
		return traces, err
	}
	result, err := m.Store.Stat(ctx, container, box.object(resultSuffix))
	traces.ResultAge, traces.Ended = result.Age, err == nil
	return traces, store.IgnoreNotFound(err)
}

// RemoveIfExpired removes an object if it is a cancellation that has outlived its run's URLs, as not every store does
// that by itself. It makes no request for any other object.
func (m Mailboxes) RemoveIfExpired(ctx context.Context, container, name string) error {
	if !strings.HasPrefix(name, RunPrefix) || !strings.HasSuffix(name, "-"+cancelSuffix) {
		return nil
	}
	info, err := m.Store.Stat(ctx, container, name)
	if err != nil || info.Age <= longestRun {
		return store.IgnoreNotFound(err)
	}
	return m.Store.Delete(ctx, container, name)
}
