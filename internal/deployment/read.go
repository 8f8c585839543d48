package deployment

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// Read refreshes a deployment, records a result that has arrived since, and says what is due. It returns ErrGone
// for one that has vanished. It may answer from a listing that this process made earlier.
func (d *Deployer) Read(ctx context.Context, ref Ref) (*Deployment, error) {
	row, err := d.refreshRow(ctx, ref)
	if err != nil {
		return nil, err
	}
	t, err := d.track(ctx, row)
	if err == nil {
		err = t.migrate(ctx, ref)
	}
	if err == nil {
		err = t.collect(ctx)
	}
	if err != nil {
		return nil, err
	}
	unchanged := ref.ResultVersion != "" && ref.ResultVersion == t.resultVersion()
	if !unchanged {
		if err := t.loadWhole(ctx); err != nil {
			return nil, err
		}
	}
	view := t.view()
	if unchanged {
		view.ResultUnchanged, view.ResultVersion = true, ref.ResultVersion
	}
	step, err := t.decide(ctx, Wanted{Actions: t.record.listedActions()}, t.record.InstanceID, !d.IgnoreRebuilds)
	if err == nil {
		view.Drift, err = t.describeDrift(ctx)
	}
	if view.Due = step.Due; view.Due == DueFailed {
		view.Failure = t.explain("server "+t.row.ServerID, t.run().InputMask(ctx))
	}
	return view, err
}

func (d *Deployer) load(ctx context.Context, ref Ref) (*tracked, error) {
	row, err := d.findRow(ctx, ref, time.Now().Add(-shareTime))
	if err != nil {
		return nil, err
	}
	return d.loadRow(ctx, ref, row)
}

func (d *Deployer) loadRow(ctx context.Context, ref Ref, row heat.Deployment) (*tracked, error) {
	t, err := d.track(ctx, row)
	if err != nil {
		return nil, err
	}
	return t, t.migrate(ctx, ref)
}

// loadOwn is load for a change. It returns openstack.ErrClaimed if a later Create has taken the deployment over.
func (d *Deployer) loadOwn(ctx context.Context, ref Ref) (*tracked, error) {
	t, err := d.load(ctx, ref)
	if err == nil && t.record.Claim != "" && t.record.Claim != ref.Claim {
		return nil, openstack.ErrClaimed
	}
	return t, err
}

// Members returns the deployments of a group, or with no id of all groups in the project, as Heat has them: a result may
// lack what Whole adds.
func (d *Deployer) Members(ctx context.Context, groupID string) ([]*Deployment, error) {
	rows, err := d.heat.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) {
		stored, _ := recordOf(row)
		return row, stored != nil && stored.Group != nil && (groupID == "" || stored.Group.ID == groupID)
	})
	if err != nil {
		return nil, err
	}
	listed := map[string]*heat.Deployment{}
	for i, row := range rows {
		listed[row.ID] = &rows[i]
	}
	found, err := d.trackAll(ctx, rows)
	var members []*Deployment
	for _, t := range found {
		member := t.view()
		member.listed = listed[member.ID]
		members = append(members, member)
	}
	return members, err
}

// Whole completes the result of a deployment from Members.
func (d *Deployer) Whole(ctx context.Context, member *Deployment) error {
	if member.partial == nil {
		return nil
	}
	if err := member.partial.loadWhole(ctx); err != nil {
		return err
	}
	*member = *member.partial.view()
	return nil
}

// MemberRefs finds a group's members for Read, in the one listing that all of a refresh shares.
func (d *Deployer) MemberRefs(ctx context.Context, groupID string) ([]Ref, error) {
	rows, err := d.allRows(ctx)
	var refs []Ref
	for _, row := range rows {
		if stored, _ := recordOf(row.Deployment); stored != nil && stored.Group != nil && stored.Group.ID == groupID {
			refs = append(refs, Ref{ID: row.ID, ServerID: row.ServerID, Claim: stored.Claim})
		}
	}
	return refs, err
}
