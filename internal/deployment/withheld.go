package deployment

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
)

// IgnoreWithheld is for a refresh, and for a plan's check that the apply makes again. It drops the error of a read that
// credentials which can only plan were refused.
func (d *Deployer) IgnoreWithheld(ctx context.Context, err error) error {
	if d.isWithheld(ctx, err) {
		return nil
	}
	return err
}

func (d *Deployer) isWithheld(ctx context.Context, err error) bool {
	return err != nil && d.Withheld != nil && d.Withheld(ctx, err)
}

// refreshResult records a result that has arrived, and reads the whole of it unless the caller has that. It reports
// whether Heat shows a result that is newer than the caller's, and that may not be read.
func (d *Deployer) refreshResult(ctx context.Context, latest *latestRun, ref Ref) (unread bool, err error) {
	err = latest.collect(ctx)
	if d.isWithheld(ctx, err) {
		return !latest.Pending(), nil
	}
	if err != nil || ref.hasResultOf(latest.keeper.Stored()) {
		return false, err
	}
	err = latest.keeper.LoadResult(ctx)
	if d.isWithheld(ctx, err) {
		return true, nil
	}
	return false, err
}

func (r Ref) hasResultOf(stored records.Stored) bool {
	return r.ResultVersion != "" && r.ResultVersion == stored.ResultVersion()
}

// KeepFromState gives a deployment whose machine could not be asked what the last refresh that could had found there.
func (d *Deployment) KeepFromState(due Due, drift string) {
	if !d.MachineUnread {
		return
	}
	d.Drift = drift
	fromMachine := due == DueDrifted || due == DueRebuilt || due == DueUnpublished
	if d.Due == "" && fromMachine {
		d.Due = due
	}
}
