package deployment

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// Announce tells a node that a run is coming, so that it does not wait for an idle poll. A failure only costs time.
func (d *Deployer) Announce(ctx context.Context, serverID string) {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	if publisher, ok := d.channels.Open(serverID, channel.Route{}).(channel.Publisher); ok {
		run.LogFailure(ctx, "tell the node that its turn is coming", publisher.Announce(ctx))
	}
}
