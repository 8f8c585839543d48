// Package deploymenttest runs the real deployment, node and channel code on Heat and a store in memory, so that a test
// can kill an apply at each of its writes. Use it inside synctest.Test.
package deploymenttest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat/heattest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ErrKilled is what each write of a killed process fails with.
var ErrKilled = errors.New("killed")

// Reason is what every process gives for its runs.
const Reason = "ticket 7"

// Never is more writes than any process makes.
const Never = 1 << 30

// Project is what outlives a process.
type Project struct {
	Heat  *heattest.Memory
	Store *memstore.Store
}

// NewProject returns an empty one.
func NewProject() *Project { return &Project{Heat: &heattest.Memory{}, Store: memstore.New()} }

// Process is one provider process, with the owner "shop". It is killed at a write, and from then on all of its writes fail.
type Process struct {
	*heattest.Memory
	Nodes    *node.Nodes
	Deployer *deployment.Deployer
	// Delay is how long each of its calls to Heat takes.
	Delay time.Duration
	// writesLeft is negative once it has been killed.
	writesLeft atomic.Int64
}

// NewProcess returns one that is killed after a number of writes, to Heat and the store together.
func (p *Project) NewProcess(writes int) *Process {
	c := &Process{Memory: p.Heat}
	c.writesLeft.Store(int64(writes))
	watched := p.Store.Watched(func(memstore.Write) error { return c.write() })
	c.Nodes = node.New(node.Config{Store: watched, Heat: c, Nova: c, Cloud: c, Owner: "shop", Reason: Reason})
	c.Deployer = deployment.New(c, softwareconfig.New(c), c.Nodes.Channels(), "shop")
	c.Deployer.Files = c.Nodes.Files()
	return c
}

func (c *Process) write() error {
	if c.writesLeft.Add(-1) < 0 {
		return ErrKilled
	}
	return nil
}

// Killed reports whether the process has come to the write at which it is killed.
func (c *Process) Killed() bool { return c.writesLeft.Load() < 0 }

func (c *Process) Scope(context.Context) (openstack.Scope, error) {
	return openstack.Scope{User: openstack.User{ID: "1", Name: "ada", Domain: "Default"}}, nil
}

func (c *Process) Authorities(context.Context) (string, error)              { return "", nil }
func (c *Process) FindServer(context.Context, string) (*heat.Server, error) { return nil, nil }

func (c *Process) AuthURL(context.Context) (string, error) { return "https://keystone.invalid", nil }

func (c *Process) StateOf(context.Context, string) (state nova.State, _ error) { return state, nil }

func (c *Process) ListDeployments(ctx context.Context, serverID string) ([]heat.Deployment, error) {
	time.Sleep(c.Delay)
	return c.Memory.ListDeployments(ctx, serverID)
}

func (c *Process) ScanDeployments(ctx context.Context, serverID string, pick heat.Picker) ([]heat.Deployment, error) {
	time.Sleep(c.Delay)
	return c.Memory.ScanDeployments(ctx, serverID, pick)
}

func (c *Process) GetConfig(ctx context.Context, id string) (wire.Config, error) {
	time.Sleep(c.Delay)
	return c.Memory.GetConfig(ctx, id)
}

func (c *Process) writeHeat() error {
	time.Sleep(c.Delay)
	return c.write()
}

func (c *Process) CreateConfig(ctx context.Context, config wire.Config) (string, error) {
	if err := c.writeHeat(); err != nil {
		return "", err
	}
	return c.Memory.CreateConfig(ctx, config)
}

func (c *Process) DeleteConfig(ctx context.Context, id string) error {
	if err := c.writeHeat(); err != nil {
		return err
	}
	return c.Memory.DeleteConfig(ctx, id)
}

func (c *Process) DeleteDerivedConfig(ctx context.Context, id, serverID string) error {
	if err := c.writeHeat(); err != nil {
		return err
	}
	return c.Memory.DeleteDerivedConfig(ctx, id, serverID)
}

func (c *Process) CreateDeployment(ctx context.Context, row heat.Deployment) (heat.Deployment, error) {
	if err := c.writeHeat(); err != nil {
		return heat.Deployment{}, err
	}
	return c.Memory.CreateDeployment(ctx, row)
}

func (c *Process) UpdateDeployment(ctx context.Context, id string, change heat.Deployment) (heat.Deployment, error) {
	if err := c.writeHeat(); err != nil {
		return heat.Deployment{}, err
	}
	return c.Memory.UpdateDeployment(ctx, id, change)
}

func (c *Process) DeleteDeployment(ctx context.Context, id string) error {
	if err := c.writeHeat(); err != nil {
		return err
	}
	return c.Memory.DeleteDeployment(ctx, id)
}
