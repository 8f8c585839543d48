package deployment

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Members returns the deployments of a group, or with no id of all groups in the project, as Heat has them: a result may
// lack what LoadResult adds.
func (d *Deployer) Members(ctx context.Context, groupID string) ([]*Deployment, error) {
	rows, err := d.project.Heat.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) {
		record, _ := records.Parse(row)
		isMember := record != nil && record.Group != nil
		return row, isMember && (groupID == "" || record.Group.ID == groupID)
	})
	if err != nil {
		return nil, err
	}
	keepers, err := d.openAll(ctx, rows)
	var members []*Deployment
	for _, keeper := range keepers {
		member := view(keeper.Stored())
		member.keeper = keeper
		members = append(members, member)
	}
	return members, err
}

// LoadResult completes the result of a deployment from Members.
func (d *Deployer) LoadResult(ctx context.Context, member *Deployment) error {
	keeper := member.keeper
	if keeper == nil {
		return nil
	}
	if err := keeper.LoadResult(ctx); err != nil {
		return err
	}
	*member = *view(keeper.Stored())
	member.keeper = keeper
	return nil
}

// MemberRefs finds a group's members for Read, in the one listing that all of a refresh shares.
func (d *Deployer) MemberRefs(ctx context.Context, groupID string) ([]Ref, error) {
	rows, err := d.rows.ofProject(ctx)
	var refs []Ref
	for _, row := range rows {
		record, _ := records.Parse(row.Deployment)
		if record != nil && record.Group != nil && record.Group.ID == groupID {
			refs = append(refs, Ref{ID: row.ID, ServerID: row.ServerID, Claim: record.Claim})
		}
	}
	return refs, err
}

// Preview says what Update would do first, so that a group can pace only what runs. It starts nothing.
func (d *Deployer) Preview(ctx context.Context, ref Ref, spec Spec) (Step, error) {
	_, content, err := d.prepare(ctx, spec)
	if err != nil {
		return Step{}, err
	}
	keeper, err := d.openForPreview(ctx, ref)
	if err != nil {
		return Step{}, err
	}
	wants := wanted(keeper.Stored(), spec, content)
	runsAnyway := wants.Changed || wants.Moved
	has, _, err := glance(ctx, d.latestRun(keeper, time.Now()), spec.InstanceID, !runsAnyway)
	return Decide(has, wants), err
}

// PreviewDelete says whether Delete may run DELETE, going by the same content as that does.
func (d *Deployer) PreviewDelete(ctx context.Context, ref Ref, how Removal) (Step, error) {
	keeper, err := d.openForPreview(ctx, ref)
	if err != nil {
		return Step{}, err
	}
	target, err := removalGoal(ctx, keeper, how)
	if err != nil {
		return Step{}, err
	}
	has := observed(keeper.Stored())
	if keeper.Stored().Pending() && !has.Deleting { // it may yet succeed before it is cancelled
		has = Observed{Status: heat.DeploymentComplete, Succeeded: true}
	}
	return Decide(has, removal(target.content, target.spec.Actions)), nil
}

func (d *Deployer) openForPreview(ctx context.Context, ref Ref) (records.Keeper, error) {
	if ref.row != nil {
		return d.openRow(ctx, ref, *ref.row)
	}
	keeper, _, err := d.open(ctx, ref)
	return keeper, err
}

// ListsDelete reports whether a deployment with these arguments has a DELETE. If the config cannot be read, the actions decide.
func (d *Deployer) ListsDelete(ctx context.Context, arguments Arguments) bool {
	var stored wire.Config
	if arguments.ConfigID != "" {
		stored, _ = d.project.Configs.Get(ctx, arguments.ConfigID)
	}
	return softwareconfig.Content{Source: softwareconfig.SourceOf(stored)}.Lists(arguments.Actions, wire.ActionDelete)
}

// Announce tells a node that a run is coming, so that it does not wait for an idle poll. A failure only costs time.
func (d *Deployer) Announce(ctx context.Context, serverID string) {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	err := d.project.Channels.Open(serverID, channel.Route{}).Announce(ctx)
	run.LogFailure(ctx, "tell the node that its turn is coming", err)
}
