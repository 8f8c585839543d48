package deploy

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Step is what it takes to bring a deployment in line with a spec.
type Step int

const (
	// StepNone starts no run and waits for none, though Heat's record may change.
	StepNone Step = iota
	// StepRun may start a run, or wait for one.
	StepRun
	// StepReplace is a delete and then a create, for another machine or a changed replace_on_change input.
	StepReplace
)

// Foresee says what a spec means for a deployment, so that a group can pace only what runs. It writes nothing.
func (d *Deployer) Foresee(ctx context.Context, ref Ref, spec Spec) (Step, error) {
	_, wanted, err := d.prepare(ctx, spec)
	if err != nil {
		return StepNone, err
	}
	t, err := d.load(ctx, ref)
	switch {
	case err != nil:
		return StepNone, err
	case t.isReplacedBy(spec):
		return StepReplace, nil
	case t.row.Status != heat.DeploymentComplete || t.record.Digest != wanted.digest(spec.Triggers, spec.SecretsVersion):
		return StepRun, nil
	}
	if due, err := d.due(ctx, t, true); err != nil || due != "" {
		return StepRun, err
	}
	return StepNone, nil
}

// ForeseeDelete is Foresee for Delete.
func (d *Deployer) ForeseeDelete(ctx context.Context, ref Ref) (Step, error) {
	t, err := d.load(ctx, ref)
	if err != nil {
		return StepNone, err
	}
	derived, err := d.config(ctx, t.row.ConfigID)
	if err == nil && restore(derived).lists(t.record.Actions, wire.ActionDelete) {
		return StepRun, nil
	}
	return StepNone, err
}

// ListsDelete reports whether a deployment with these arguments has a DELETE. If the config cannot be read, the actions decide.
func (d *Deployer) ListsDelete(ctx context.Context, arguments Arguments) bool {
	stored, _ := d.config(ctx, arguments.ConfigID)
	return content{sourceOf(stored)}.lists(arguments.Actions, wire.ActionDelete)
}

// MayTakeOver reports whether a Create for a member of a group would take over a deployment with its server and name.
func (d *Deployer) MayTakeOver(existing *Deployment, member Membership) bool {
	return d.mayTakeOver(record{Owner: existing.Owner, Claim: existing.Claim, Group: existing.Group}, Spec{Arguments: Arguments{Group: &member}})
}

// MemberRefs finds a group's members for Read, in the one listing that all of a refresh shares.
func (d *Deployer) MemberRefs(ctx context.Context, groupID string) ([]Ref, error) {
	rows, err := d.allRows(ctx)
	var refs []Ref
	for _, row := range rows {
		if stored, _ := recordOf(row); stored != nil && stored.Group != nil && stored.Group.ID == groupID {
			refs = append(refs, Ref{row.ID, row.ServerID, stored.Claim})
		}
	}
	return refs, err
}
