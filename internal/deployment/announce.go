package deployment

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// announceCheckDelay gives the announced run time to end, as its check of the document then does for both.
const announceCheckDelay = 15 * time.Second

// Announce tells a node that a run is coming, so that it does not wait for an idle poll. Once it has called told, it
// stays for some seconds or until ctx ends. A failure only costs time.
func (d *Deployer) Announce(ctx context.Context, serverID string, told func()) {
	graceful, cancel := openstack.Grace(ctx)
	defer cancel()
	publisher, ok := d.channels.Open(serverID, channel.Route{}).(channel.Publisher)
	if !ok {
		told()
		return
	}
	check, err := publisher.Announce(graceful)
	told()
	run.LogFailure(ctx, "tell the node that its turn is coming", err)
	_ = openstack.Sleep(ctx, announceCheckDelay)
	run.LogFailure(ctx, "check the node's document", check(graceful))
}
