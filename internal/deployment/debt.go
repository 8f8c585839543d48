package deployment

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// A group calls these for a member that runs nothing itself, but whose label goes to the step before of another server.

// AddDebt records that a deployment is owed Steps.After under the spec's label.
func (d *Deployer) AddDebt(ctx context.Context, ref Ref, spec Spec) error {
	ctx, cancel := spec.limit(ctx, time.Now())
	defer cancel()
	keeper, _, err := d.openOwn(ctx, ref)
	if err != nil {
		return err
	}
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	return keeper.AddDebt(ctx, spec.Steps.Label)
}

// PayDebt does Steps.After if that is owed and the server is not broken. It starts no run, whatever is due.
func (d *Deployer) PayDebt(ctx context.Context, ref Ref, spec Spec) error {
	began := time.Now()
	limited, cancel := spec.limit(ctx, began)
	defer cancel()
	_, content, err := d.prepare(limited, spec)
	if err != nil {
		return err
	}
	keeper, _, err := d.openOwn(limited, ref)
	if err != nil {
		return err
	}
	has := observed(keeper.Stored())
	if !has.OwesAfter || has.Status != heat.DeploymentComplete {
		return nil
	}
	op := d.newOperation(keeper, goal{spec: spec, content: content, record: sameRecord}, began)
	op.saved = true
	return op.stepAfter(ctx)
}

func sameRecord(record records.Record) records.Record { return record }
