package deployment

import (
	"context"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// maxListingAge is how old a listing may be for an Update to go by it. A wait looks for others' changes no more often.
const maxListingAge = 10 * time.Second

// HeadStart is the first calls of an Update, made while a group is still busy with other servers: the listing of the
// server's deployments, and the storing of a config that nothing refers to yet. It changes no deployment, and if it
// fails the Update makes those calls itself. A nil one has made none.
type HeadStart struct {
	working sync.WaitGroup
	config  *records.EarlyConfig
	// listedAt is zero unless rows were read.
	listedAt time.Time
	rows     []heat.Deployment
}

// HeadStart works in the background. Give it to an Update of the same spec, and call Discard in the end.
func (d *Deployer) HeadStart(ctx context.Context, spec Spec) *HeadStart {
	head := &HeadStart{}
	head.working.Go(func() {
		began := time.Now()
		ctx, cancel := spec.limit(ctx, began)
		defer cancel()
		_, content, err := d.prepare(ctx, spec)
		if err != nil {
			return
		}
		head.config = d.project.StoreEarly(ctx, spec.ServerID, spec.Name, content)
		defer head.config.Wait()
		rows, err := d.rows.ofServer(ctx, spec.ServerID)
		if err == nil {
			head.listedAt, head.rows = began, rows
		}
	})
	return head
}

// take returns no rows if they are too old.
func (h *HeadStart) take() (*records.EarlyConfig, []heat.Deployment) {
	if h == nil {
		return nil, nil
	}
	h.working.Wait()
	if time.Since(h.listedAt) > maxListingAge {
		return h.config, nil
	}
	return h.config, h.rows
}

// Discard deletes the config unless an Update has used it.
func (h *HeadStart) Discard(ctx context.Context) {
	config, _ := h.take()
	config.Discard(ctx)
}
