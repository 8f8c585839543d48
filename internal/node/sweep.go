package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// collectTime is how soon someone who waits for a result has read it, even if one read hangs.
	collectTime = 15 * time.Second
	// abandonTime is the same on a failing cloud.
	abandonTime = time.Minute
)

// Sweep removes the one-off runs that nobody waits for any more, and expired cancellations. One that the listing lacks is left for a later Sweep.
func (c *nodeChannel) Sweep(ctx context.Context, _ string, _ func(context.Context) (map[string]bool, error)) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	objects, err := c.Store.List(ctx, name, channel.RunPrefix)
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	own := c.publisher.own()
	var problems []error
	for _, object := range objects {
		isOwn := slices.ContainsFunc(own, func(run wire.Config) bool { return oneOffObject(run) == object })
		if channel.IsOneOffObject(object) && !isOwn {
			problems = append(problems, c.removeIfAbandoned(ctx, object))
		}
		problems = append(problems, c.RemoveIfExpired(ctx, name, object))
	}
	problems = append(problems, c.sweepParts(ctx, objects))
	return errors.Join(problems...)
}

func (c *nodeChannel) removeIfAbandoned(ctx context.Context, object string) error {
	read, err := c.Store.Get(ctx, container(c.id), object, maxRecordBytes)
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	var stored oneOff
	if json.Unmarshal(read.Body, &stored) != nil {
		return fmt.Errorf("the object %s/%s is damaged", container(c.id), object)
	}
	if stored.Format > oneOffFormat {
		return nil // it is a newer provider's to judge
	}
	traces, err := c.Traces(ctx, stored.Mailbox)
	if err != nil {
		return err
	}
	abandoned := isAbandoned(overdue(stored.Run, read.Age), traces)
	if !abandoned && stored.Run.Delivery.IsFetch() {
		abandoned, err = c.fetchIsAbandoned(ctx, stored, read.Age, traces)
	}
	if !abandoned {
		return err
	}
	if err := c.noteAbandoned(ctx, stored, traces); err != nil {
		return err
	}
	// The run's own object goes after the rest, as nothing else leads to that.
	if err := c.Clear(ctx, stored.Mailbox, true); err != nil {
		return err
	}
	if err := c.RemoveOneOff(ctx, stored.Mailbox); err != nil {
		return err
	}
	return channel.IgnoreGone(c.Withdraw(ctx, stored.Run.ID))
}

// overdue returns the time since a run's deadline. It goes by the store's clock where it can, as another pipeline's may differ.
func overdue(run wire.Config, stored time.Duration) time.Duration {
	seconds, err := strconv.Atoi(run.InputText(wire.InputTimeout))
	if err == nil {
		return stored - time.Duration(seconds+1)*time.Second // the store rounds to seconds
	}
	return time.Since(run.Delivery.StartBy)
}

// isAbandoned reports whether nobody waits for a one-off run any more.
func isAbandoned(overdue time.Duration, traces channel.Traces) bool {
	switch {
	case traces.Ended && overdue > 0:
		cameInTime := traces.ResultAge >= overdue
		return !cameInTime || traces.ResultAge > collectTime
	case traces.Ended:
		return traces.ResultAge > abandonTime
	case traces.Started:
		return overdue > abandonTime
	}
	return overdue > 0
}
