package records

import (
	"context"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

// EarlyConfig is a derived config that is stored while its deployment is still being read. A call to a recent Heat
// takes half a second, and a node's config depends on nothing in the row. A nil one has stored nothing.
type EarlyConfig struct {
	configs *softwareconfig.Configs
	storing sync.WaitGroup
	// id is empty once a write has taken it, and if it could not be stored. The write then tries again, and reports that.
	id string
}

// StoreEarly begins to store content for a deployment, if its server has an archive. Call Discard in the end.
func (p Project) StoreEarly(ctx context.Context, serverID, name string, content softwareconfig.Content) *EarlyConfig {
	early := &EarlyConfig{configs: p.Configs}
	early.storing.Go(func() {
		way, _, err := p.Channels.Find(ctx, serverID)
		if err != nil {
			return
		}
		_, hasArchive := way.Archive()
		if !hasArchive {
			return
		}
		id, err := p.Configs.Create(ctx, content.Inactive(name, serverID))
		if err == nil {
			early.id = id
		}
	})
	return early
}

// Wait returns once the config is stored, or that has failed.
func (e *EarlyConfig) Wait() { e.storing.Wait() }

func (e *EarlyConfig) take() (id string, stored bool) {
	if e == nil {
		return "", false
	}
	e.storing.Wait()
	id = e.id
	e.id = ""
	return id, id != ""
}

// Discard deletes the config unless a write has taken it.
func (e *EarlyConfig) Discard(ctx context.Context) {
	id, unused := e.take()
	if !unused {
		return
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	run.LogFailure(ctx, "remove a config that was not needed", e.configs.DeleteOwn(ctx, id))
}
