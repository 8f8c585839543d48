package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	oneOffFormat = 1
	// collectTime is how soon someone who waits for a result has read it, and abandonTime is the same on a failing cloud.
	collectTime = 6 * time.Second
	abandonTime = time.Minute
)

// oneOff is the object that holds a run with no deployment.
type oneOff struct {
	Format  int             `json:"format"`
	Mailbox channel.Mailbox `json:"mailbox"`
	Run     wire.Config     `json:"run"`
}

// oneOffs are a node's one-off runs, by token.
type oneOffs struct {
	// own are those of this process, which a listing that lags would lack. One is nil while it is not in the store.
	own    map[string]*wire.Config
	others reading[map[string]*wire.Config]
}

func (p *publisher) setOwn(box channel.Mailbox, run *wire.Config) {
	p.locked(func() {
		if p.oneOffs.own == nil {
			p.oneOffs.own = map[string]*wire.Config{}
		}
		p.oneOffs.own[box.Token] = run
	})
}

func (c *nodeChannel) AddOneOff(ctx context.Context, box channel.Mailbox, run wire.Config) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return err
	}
	if c.signer == nil {
		return errors.New("a one-off run needs a mailbox of this channel")
	}
	run.Delivery.WantedURL = c.signer.URL(http.MethodGet, box.OneOffObject(), box.Expires)
	body, err := wire.Marshal(oneOff{oneOffFormat, box, run})
	if err != nil {
		return err
	}
	if len(body) > maxRecordBytes {
		return fmt.Errorf("the run takes %d bytes, and the limit is %d", len(body), maxRecordBytes)
	}
	c.publisher.setOwn(box, nil)
	if err := c.Store.Put(ctx, name, box.OneOffObject(), body); store.IsNotFound(err) {
		return channel.ErrGone
	} else if err != nil {
		return err
	}
	c.publisher.setOwn(box, &run)
	return nil
}

func (c *nodeChannel) RemoveOneOff(ctx context.Context, box channel.Mailbox) error {
	c.publisher.setOwn(box, nil)
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	return c.Store.Delete(ctx, name, box.OneOffObject())
}

// oneOffRuns goes by a listing that began no earlier than since, and removes the runs that nobody waits for any more.
func (p *publisher) oneOffRuns(ctx context.Context, since time.Time) (runs []wire.Config, err error) {
	var objects reading[[]string]
	if p.locked(func() { objects = p.objects }); !objects.isSince(since) {
		if objects, err = p.inspect(ctx); store.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	var known oneOffs
	p.locked(func() { known = oneOffs{maps.Clone(p.oneOffs.own), p.oneOffs.others} })
	if !known.others.isSince(objects.began) {
		known.others = reading[map[string]*wire.Config]{map[string]*wire.Config{}, objects.began}
		for _, object := range objects.value {
			token, isOneOff := channel.OneOffToken(object)
			if _, own := known.own[token]; isOneOff && !own {
				if known.others.value[token], err = p.nodes.channel(p.id).keepOrRemove(ctx, object); err != nil {
					return nil, err
				}
			}
		}
		p.locked(func() { p.oneOffs.others = known.others })
	}
	byToken := maps.Clone(known.others.value)
	maps.Copy(byToken, known.own)
	for _, token := range slices.Sorted(maps.Keys(byToken)) {
		if byToken[token] != nil {
			runs = append(runs, *byToken[token])
		}
	}
	return runs, nil
}

// keepOrRemove returns another process's run, unless that is gone or abandoned.
func (c *nodeChannel) keepOrRemove(ctx context.Context, object string) (*wire.Config, error) {
	read, err := c.Store.Get(ctx, container(c.id), object, maxRecordBytes)
	if err != nil {
		return nil, store.IgnoreNotFound(err)
	}
	var stored oneOff
	if json.Unmarshal(read.Body, &stored) != nil {
		return nil, fmt.Errorf("the object %s/%s is damaged", container(c.id), object)
	}
	if stored.Format > oneOffFormat {
		return nil, fmt.Errorf("a run of node %s was written by a newer provider (format %d); upgrade this one", c.id, stored.Format)
	}
	traces, err := c.Traces(ctx, stored.Mailbox)
	if err != nil || !isAbandoned(overdue(stored.Run, read.Age), traces) {
		return &stored.Run, err
	}
	// The run's own object goes last, as nothing else leads to the rest.
	if err := c.Clear(ctx, stored.Mailbox, true); err != nil {
		return nil, err
	}
	return nil, c.RemoveOneOff(ctx, stored.Mailbox)
}

// overdue returns the time since a run's deadline. It goes by the store's clock where it can, as another pipeline's may differ.
func overdue(run wire.Config, stored time.Duration) time.Duration {
	if seconds, err := strconv.Atoi(run.InputText(wire.InputTimeout)); err == nil {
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
