package deployment

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Preview says what Update would do, so that a group can pace only what runs. It starts nothing.
func (d *Deployer) Preview(ctx context.Context, ref Ref, spec Spec) (Step, error) {
	_, wanted, err := d.prepare(ctx, spec)
	if err != nil {
		return Step{}, err
	}
	t, err := d.loadForPreview(ctx, ref)
	if err != nil {
		return Step{}, err
	}
	return t.decide(ctx, t.wanted(spec, wanted), spec.InstanceID, true)
}

// PreviewDelete is Preview for Delete.
func (d *Deployer) PreviewDelete(ctx context.Context, ref Ref) (Step, error) {
	t, err := d.loadForPreview(ctx, ref)
	if err != nil {
		return Step{}, err
	}
	deployed, err := t.Content(ctx)
	return Decide(t.observed(), removal(deployed, t.record.Actions)), err
}

func (d *Deployer) loadForPreview(ctx context.Context, ref Ref) (*tracked, error) {
	if ref.listed != nil {
		return d.loadRow(ctx, ref, *ref.listed)
	}
	return d.load(ctx, ref)
}

// ListsDelete reports whether a deployment with these arguments has a DELETE. If the config cannot be read, the actions decide.
func (d *Deployer) ListsDelete(ctx context.Context, arguments Arguments) bool {
	var stored wire.Config
	if arguments.ConfigID != "" {
		stored, _ = d.configs.Get(ctx, arguments.ConfigID)
	}
	return softwareconfig.Content{Source: softwareconfig.SourceOf(stored)}.Lists(arguments.Actions, wire.ActionDelete)
}

// MayTakeOver reports whether a Create for a member of a group would take over a deployment with its server and name.
func (d *Deployer) MayTakeOver(existing *Deployment, member Membership) bool {
	return d.mayTakeOver(record{Owner: existing.Owner, Claim: existing.Claim, Group: existing.Group}, Spec{Arguments: Arguments{Group: &member}})
}
