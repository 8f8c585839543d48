package deployment

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

// Read refreshes a deployment, records a result that has arrived since, and says what is due. It returns ErrGone
// for one that has vanished. It may answer from a listing that this process made earlier.
func (d *Deployer) Read(ctx context.Context, ref Ref) (*Deployment, error) {
	row, err := d.rows.forRefresh(ctx, ref)
	if err != nil {
		return nil, err
	}
	keeper, err := d.openRow(ctx, ref, row)
	if keeper != nil { // only the migration has failed, if anything
		err = d.IgnoreWithheld(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	latest := d.latestRun(keeper, time.Now())
	unread, err := d.refreshResult(ctx, latest, ref)
	if err != nil {
		return nil, err
	}
	stored := keeper.Stored()
	deployed := view(stored)
	deployed.Notices = latest.notices
	if ref.hasResultOf(stored) || unread && ref.InState {
		deployed.ResultUnchanged = true
		deployed.ResultVersion = ref.ResultVersion
	}

	wants := Wanted{Actions: storedActions(stored.Record)}
	has, status, err := glance(ctx, latest, stored.Record.InstanceID, !d.IgnoreRebuilds)
	deployed.MachineUnread = d.isWithheld(ctx, err)
	if deployed.MachineUnread {
		has, err = observed(stored), nil
	}
	if err != nil {
		return nil, err
	}
	deployed.Due = Decide(has, wants).Due
	if unread {
		deployed.Due = DueUnread
	}
	if deployed.Due == DueFailed {
		deployed.Failure = latest.explain(ctx, "server "+stored.Row.ServerID)
	}
	return deployed, latest.addDrift(ctx, deployed, status)
}

// storedActions returns the actions that run the deployed content, as far as the record knows.
func storedActions(record records.Record) []string {
	if record.ComponentActions != nil {
		return record.ComponentActions
	}
	return softwareconfig.Content{}.Actions(record.Actions)
}

// glance is observe for a refresh or a preview. It makes a request only where Heat's row shows nothing to do.
func glance(ctx context.Context, latest *latestRun, instanceID string, askMachine bool) (Observed, *channel.Status, error) {
	stored := latest.keeper.Stored()
	has := observed(stored)
	if stored.Pending() && !has.Deleting {
		visible, err := latest.run().Visible(ctx)
		has.Unpublished = !visible
		return has, nil, err
	}
	settled := has.Status == heat.DeploymentComplete && has.Created
	if !askMachine || !settled || !needsStatus(stored, has) {
		return has, nil, nil
	}
	// Each node's status is in its own container, so that destroying the node revokes its URL. So this costs a request for each.
	status, err := latest.keeper.Channel().RecentStatus(ctx)
	return has.withStatus(stored, status, instanceID), status, err
}

// open reads a deployment afresh. It also returns all of its server's rows.
func (d *Deployer) open(ctx context.Context, ref Ref) (records.Keeper, []heat.Deployment, error) {
	row, rows, err := d.rows.find(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	keeper, err := d.openRow(ctx, ref, row)
	return keeper, rows, err
}

func (d *Deployer) openRow(ctx context.Context, ref Ref, row heat.Deployment) (records.Keeper, error) {
	keeper, err := d.project.Open(ctx, row)
	if err != nil || !ref.InState {
		return keeper, err
	}
	return keeper, keeper.Migrate(ctx)
}

// openOwn is open for a change. It returns openstack.ErrClaimed if a later Create has taken the deployment over.
func (d *Deployer) openOwn(ctx context.Context, ref Ref) (records.Keeper, []heat.Deployment, error) {
	keeper, rows, err := d.open(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	claim := keeper.Stored().Record.Claim
	if claim != "" && claim != ref.Claim {
		return nil, nil, openstack.ErrClaimed
	}
	return keeper, rows, nil
}
