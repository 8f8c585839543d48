package deployment

import (
	"context"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// A group calls these outside a member's own run, when a label has passed from one server to another.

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

// ReserveDebt is AddDebt for a server that has no deployment yet. It leaves one with no past and no claim, which Create takes over.
func (d *Deployer) ReserveDebt(ctx context.Context, spec Spec) error {
	ctx, cancel := spec.limit(ctx, time.Now())
	defer cancel()
	_, content, err := d.prepare(ctx, spec)
	if err != nil {
		return err
	}
	unlock, err := d.lockName(ctx, spec.ServerID, spec.Name)
	if err != nil {
		return err
	}
	defer unlock()
	keeper, others, err := d.claim(ctx, spec)
	if err != nil {
		return err
	}
	defer keeper.Close()
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	if keeper.Stored().Exists() {
		return keeper.AddDebt(ctx, spec.Steps.Label)
	}
	target := goalOf(spec, content, keeper, others).withClaim(d.owner, "")
	change := d.newOperation(keeper, target, time.Now()).change()
	change.Record = change.Record.WithDebt(spec.Steps.Label)
	change.Record.Digest = "" // the content has yet to be checked against the server
	return keeper.Reserve(ctx, change)
}

// MoveDebt records that what a deployment is owed under an old label is owed under the spec's instead.
func (d *Deployer) MoveDebt(ctx context.Context, ref Ref, spec Spec, oldLabel string) error {
	ctx, cancel := spec.limit(ctx, time.Now())
	defer cancel()
	keeper, _, err := d.openOwn(ctx, ref)
	if err != nil {
		return err
	}
	record := keeper.Stored().Record.WithDebt(spec.Steps.Label)
	record.DrainedAs = slices.DeleteFunc(slices.Clone(record.DrainedAs), func(label string) bool { return label == oldLabel })
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	return keeper.Relabel(ctx, record)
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
