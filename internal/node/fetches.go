package node

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (c *nodeChannel) Parts(box channel.Mailbox) channel.Parts {
	return channel.Parts{Store: c.Store, Signer: c.signer, Container: container(c.id), Mailbox: box}
}

// withWindowURL tells the machine where the window of a fetch is. It leaves any other run as it is.
func (c *nodeChannel) withWindowURL(box channel.Mailbox, run wire.Config) wire.Config {
	if run.Delivery.IsFetch() {
		read := *run.Delivery.Read
		read.WindowURL = c.signer.URL(http.MethodGet, box.WindowObject(), box.Expires)
		run.Delivery.Read = &read
	}
	return run
}

// fetchIsAbandoned goes by the receiver's beat, as a fetch may have hours left until its deadline. age is that of the run.
func (c *nodeChannel) fetchIsAbandoned(ctx context.Context, fetch oneOff, age time.Duration, traces channel.Traces) (bool, error) {
	window, err := c.Store.Stat(ctx, container(c.id), fetch.Mailbox.WindowObject())
	if store.IsNotFound(err) {
		return receiverIsGone(age, traces), nil
	}
	if err != nil {
		return false, err
	}
	return receiverIsGone(window.Age, traces), nil
}

// receiverIsGone leaves a machine that is still sending the time to give up first, so that it writes nothing afterwards.
func receiverIsGone(silence time.Duration, traces channel.Traces) bool {
	if traces.Started && !traces.Ended {
		return silence > 2*wire.FetchPatience
	}
	return silence > wire.FetchPatience
}

// sweepParts removes the windows and parts, among the listed objects, whose run is gone.
func (c *nodeChannel) sweepParts(ctx context.Context, objects []string) error {
	fetches := map[channel.Mailbox]bool{}
	for _, object := range objects {
		box, isOfFetch := channel.FetchOf(object)
		if isOfFetch {
			fetches[box] = true
		}
	}
	var problems []error
	for box := range fetches {
		problems = append(problems, c.clearEndedFetch(ctx, box))
	}
	return errors.Join(problems...)
}

func (c *nodeChannel) clearEndedFetch(ctx context.Context, box channel.Mailbox) error {
	wanted, err := store.Has(ctx, c.Store, container(c.id), box.OneOffObject())
	if wanted || err != nil {
		return err
	}
	window, _, err := channel.ReadReport[wire.Window](ctx, c.Store, container(c.id), box.WindowObject(), wire.MaxWindowBytes)
	if err != nil {
		return err
	}
	if window == nil {
		window = &wire.Window{}
	}
	if err := c.Clear(ctx, box, true); err != nil {
		return err
	}
	return c.Parts(box).Clear(ctx, window.First, window.First+len(window.URLs))
}
