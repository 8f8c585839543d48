package softwareconfig

import (
	"context"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Configs reads and writes a project's configs in Heat. A config never changes, so each is read once.
type Configs struct {
	heat  heat.Software
	cache keyed.Cache[wire.Config]
}

// New makes no request.
func New(heat heat.Software) *Configs { return &Configs{heat: heat} }

// Get may answer for a config that has been deleted since.
func (c *Configs) Get(ctx context.Context, id string) (wire.Config, error) {
	return c.cache.Get(ctx, id, func() (wire.Config, error) { return c.heat.GetConfig(ctx, id) })
}

// Read always asks Heat, as a refresh must.
func (c *Configs) Read(ctx context.Context, id string) (Source, error) {
	stored, err := c.heat.GetConfig(ctx, id)
	return SourceOf(stored), err
}

// Create stores a config, and returns its id.
func (c *Configs) Create(ctx context.Context, config wire.Config) (string, error) {
	id, err := c.heat.CreateConfig(ctx, config)
	if err == nil {
		c.cache.Put(id, config)
	}
	return id, err
}

// DeleteDerived deletes a config only if it was derived for this server.
func (c *Configs) DeleteDerived(ctx context.Context, id, serverID string) error {
	defer c.cache.Forget(id)
	return c.heat.DeleteDerivedConfig(ctx, id, serverID)
}

// DeleteOwn is DeleteDerived for a config that a deployment's record says was derived for it, and spares the look at it.
func (c *Configs) DeleteOwn(ctx context.Context, id string) error {
	defer c.cache.Forget(id)
	if err := c.heat.DeleteConfig(ctx, id); !heat.IsConfigInUse(err) {
		return err
	}
	return nil
}

// Find returns the ids of the configs with a name, newest first, without those derived for deployments.
func (c *Configs) Find(ctx context.Context, name string) ([]string, error) {
	unused, err := c.heat.UnusedConfigs(ctx)
	if err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(unused, func(summary heat.ConfigSummary) bool { return summary.Name != name })
	byServer, err := heat.ConfigsByServer(ctx, named, c.Get)
	return byServer[""], err
}
