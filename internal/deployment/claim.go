package deployment

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

// claim finds the deployment that a Create is to take over, or else starts a new one, with a fresh claim.
func (d *Deployer) claim(ctx context.Context, spec Spec, wanted softwareconfig.Content) (*tracked, error) {
	rows, err := d.heat.DeploymentsSince(ctx, spec.ServerID, time.Now())
	if err != nil {
		return nil, err
	}
	holder := newHolder(spec.Name, rows)
	namesakes, err := d.named(ctx, spec.Name, rows)
	if err != nil {
		return nil, err
	}
	var t *tracked
	for _, other := range namesakes {
		if !d.mayTakeOver(other.record, spec) {
			return nil, &openstack.ExistsError{Kind: "deployment", Name: spec.Name, ID: other.row.ID, Owner: other.record.Owner}
		}
		t = other
	}
	if t == nil {
		t = &tracked{Deployer: d, row: heat.Deployment{ServerID: spec.ServerID}}
		if err := t.connect(ctx); err != nil {
			return nil, err
		}
		if wanted.Extras().Files != "" {
			t.record.Holder = holder
		}
	}
	t.previousClaim, t.record.Owner, t.record.Claim = t.record.Claim, d.owner, d.claims.New()
	return t, nil
}

func (d *Deployer) mayTakeOver(existing record, spec Spec) bool {
	if spec.Group != nil && existing.Group != nil && !d.claims.Issued(existing.Claim) && existing.Owner == d.owner &&
		(existing.Group.Unsaved || existing.Group.ID == spec.Group.ID) {
		return true
	}
	return d.claims.MayTakeOver(d.owner, existing.Owner, existing.Claim)
}

// giveBack undoes a take-over's claim, for the state that may still have the deployment.
func (t *tracked) giveBack(ctx context.Context) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	next := t.record
	next.Claim = t.previousClaim
	return t.storeRecord(ctx, t.inputValues(), next, nil)
}

func (d *Deployer) lockName(ctx context.Context, serverID, name string) (unlock func(), err error) {
	return d.naming.Lock(ctx, serverID+"/"+name)
}
