package deployment

import (
	"context"
	"errors"
	"net/http"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// migrate copies a deployment that 0.2.0 kept in Heat alone to the archive, so that it can be trusted from now on.
// It takes Heat's word only for one that is in state, and only once: an entry that exists is never replaced here.
func (t *tracked) migrate(ctx context.Context, ref Ref) error {
	if !ref.InState || t.record.Archived || t.foreign {
		return nil
	}
	if old, err := t.predatesArchive(ctx); errors.Is(err, channel.ErrGone) {
		return nil
	} else if !old {
		return err
	}
	deployment, err := t.archived(ctx)
	if err == nil && deployment.Config == nil {
		deployment.Actions = t.record.Actions
		if deployment.Config, deployment.Pending, err = t.deployedBefore(ctx); err == nil {
			err = t.writeArchive(ctx, deployment)
		}
	}
	if err == nil {
		next := t.record
		next.Archived = true
		err = t.storeRecord(ctx, t.inputValues(), next, nil)
	}
	if openstack.HasStatus(err, http.StatusForbidden) { // a plan may have read-only credentials
		return nil
	}
	return err
}

// deployedBefore returns the run that the node's document lists for the deployment, or else the content in Heat.
func (t *tracked) deployedBefore(ctx context.Context) (config *wire.Config, pending bool, err error) {
	if t.Pending() {
		if run, err := t.archive.PendingRun(ctx, t.row); run != nil || err != nil {
			return run, true, err
		}
	}
	deployed, err := t.Content(ctx)
	return new(deployed.Inactive(t.record.Name, t.row.ServerID)), false, err
}
