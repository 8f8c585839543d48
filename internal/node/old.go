package node

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

var _ interface {
	channel.Publisher
	channel.Reporter
} = (*nodeChannel)(nil)

func (c *nodeChannel) Stay() func(context.Context) error {
	return func(context.Context) error { return nil }
}
func (c *nodeChannel) WasClear(channel.Mailbox) bool { return false }
func (c *nodeChannel) Lists(ctx context.Context, runID string) (bool, error) {
	return c.Shows(ctx, runID)
}
func (c *nodeChannel) StatusBeforeRun(ctx context.Context) (*channel.Status, error) {
	return c.Status(ctx)
}

func (c *nodeChannel) Omitted() []heat.Deployment {
	rows, _ := c.WouldOmit(context.Background())
	return rows
}

func (c *nodeChannel) WouldOmit(ctx context.Context) ([]heat.Deployment, error) {
	_, rows, err := c.nodes.PendingRuns(ctx, c.id)
	return rows, err
}

func (c *nodeChannel) RequestStatus(ctx context.Context, accept func(*channel.Status) bool) (status *channel.Status, err error) {
	before, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	err = openstack.Wait(ctx, func(ctx context.Context) (done bool, err error) {
		if err := c.AskForStatus(ctx); err != nil {
			return false, err
		}
		status, err = c.Status(ctx)
		return status != nil && (before == nil || status.Reported.After(before.Reported)) && accept(status), err
	})
	return status, err
}
