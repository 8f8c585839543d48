package node

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Status returns what a node last said about itself, or nil if it has said nothing that can be read.
func (n *Nodes) Status(ctx context.Context, id string) (*channel.Status, error) {
	n.statuses.Forget(id)
	return n.RecentStatus(ctx, id)
}

// RecentStatus is Status, unless this process has already read it. A node and its deployments so share one request.
func (n *Nodes) RecentStatus(ctx context.Context, id string) (*channel.Status, error) {
	return n.statuses.Get(ctx, id, func() (*channel.Status, error) {
		name, err := n.ownContainer(ctx, id)
		if err != nil {
			return nil, channel.IgnoreGone(err)
		}
		report, object, err := channel.ReadReport[wire.Status](ctx, n.store, name, statusObject, wire.MaxStatusBytes)
		if report == nil {
			return nil, err
		}
		return &channel.Status{Status: *report, Reported: object.Modified, Age: object.Age}, nil
	})
}

func (c *nodeChannel) Status(ctx context.Context) (*channel.Status, error) {
	return c.nodes.Status(ctx, c.id)
}

func (c *nodeChannel) RecentStatus(ctx context.Context) (*channel.Status, error) {
	return c.nodes.RecentStatus(ctx, c.id)
}

func (c *nodeChannel) StatusBeforeRun(ctx context.Context) (*channel.Status, error) {
	var reads sync.WaitGroup
	defer reads.Wait()
	// Whatever fails here is tried again when it is needed.
	reads.Go(func() { _ = c.load(ctx) })
	reads.Go(func() { _ = c.inspect(ctx) })
	return c.Status(ctx)
}

func (c *nodeChannel) PollInterval() time.Duration {
	if c.node == nil {
		return 0
	}
	return c.node.pollInterval()
}

// RequestStatus changes the status URL in a way that the store ignores, as every agent reports to a new URL at once.
// It asks again now and then, since any other write of the document withdraws the question.
func (c *nodeChannel) RequestStatus(ctx context.Context, accept func(*channel.Status) bool) (*channel.Status, error) {
	before, err := c.Status(ctx)
	if err == nil {
		err = c.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	var status *channel.Status
	var asked time.Time
	err = openstack.Wait(ctx, func(ctx context.Context) (done bool, err error) {
		if time.Since(asked) > 2*c.node.pollInterval()+time.Second {
			asking := *c.node
			asking.StatusURL += "&call=" + rand.Text()
			if err := c.nodes.writeDocument(ctx, &asking); err != nil {
				return false, err
			}
			asked = time.Now()
		}
		status, err = c.Status(ctx)
		return status != nil && (before == nil || status.Reported.After(before.Reported)) && accept(status), err
	})
	if err != nil {
		return nil, err
	}
	return status, c.Publish(ctx) // a run that came meanwhile may have been written over
}
