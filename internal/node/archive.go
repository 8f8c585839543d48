package node

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const deploymentFormat = 1

// Deployment is the part of a deployment that its node's container holds. More people can read and write Heat than
// the container, so all that makes the machine run code is here, and so is all that must not be read.
type Deployment struct {
	Format int `json:"format"`
	// ConfigID is the derived config that Heat's row had when this was written.
	ConfigID string `json:"derived_config_id"`
	// Config is what was deployed, and so what DELETE runs. While Pending, it is the run just as the agent gets it.
	Config  *wire.Config `json:"config,omitempty"`
	Pending bool         `json:"pending,omitempty"`
	Actions []string     `json:"actions"`
	// Result is the latest run's, whole.
	Result *wire.Result `json:"result,omitempty"`
}

func (d *Deployment) runFor(row heat.Deployment) *wire.Config {
	if d.Pending && d.ConfigID == row.ConfigID {
		return d.Config
	}
	return nil
}

// Archive is a Channel that keeps deployments, and delivers only the runs that it has been given.
type Archive interface {
	// ReadDeployment returns nil if there is none for the row.
	ReadDeployment(ctx context.Context, row heat.Deployment) (*Deployment, error)
	// WriteDeployment fails with ErrGone if the server is.
	WriteDeployment(ctx context.Context, row heat.Deployment, deployment Deployment) error
	RemoveDeployment(ctx context.Context, row heat.Deployment) error
	// PendingRun returns the run that Publish would list for the row, or nil.
	PendingRun(ctx context.Context, row heat.Deployment) (*wire.Config, error)
	// Omitted returns the deployments in progress that the latest Publish left out, as it did not know them.
	Omitted() []heat.Deployment
	// HadNoArchive reports whether the server dates from when its deployments were kept in Heat alone.
	HadNoArchive(ctx context.Context) (bool, error)
}

// deploymentObject goes by Heat's id, which a copy of the row cannot have.
func deploymentObject(row heat.Deployment) string { return "deployment-" + row.ID }

func (n *Nodes) readDeployment(ctx context.Context, row heat.Deployment) (*Deployment, error) {
	name, err := n.ownContainer(ctx, row.ServerID)
	if err != nil {
		return nil, ignoreGone(err)
	}
	var deployment Deployment
	if found, err := readJSON(ctx, n.swift, name, deploymentObject(row), &deployment); !found {
		return nil, err
	}
	if deployment.Format > deploymentFormat {
		return nil, fmt.Errorf("deployment %s was written by a newer provider (format %d); upgrade this one", row.ID, deployment.Format)
	}
	return &deployment, nil
}

func (c *nodeChannel) ReadDeployment(ctx context.Context, row heat.Deployment) (*Deployment, error) {
	return c.nodes.readDeployment(ctx, row)
}

func (c *nodeChannel) WriteDeployment(ctx context.Context, row heat.Deployment, deployment Deployment) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return err
	}
	deployment.Format = deploymentFormat
	if err := writeJSON(ctx, c.swift, name, deploymentObject(row), deployment); openstack.IsNotFound(err) {
		return ErrGone
	} else if err != nil {
		return err
	}
	if run := deployment.runFor(row); run != nil {
		c.nodes.pending.Put(row.ID, pendingRun{versionOf(row), run})
	} else {
		c.nodes.pending.Forget(row.ID)
	}
	return nil
}

func (c *nodeChannel) RemoveDeployment(ctx context.Context, row heat.Deployment) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return ignoreGone(err)
	}
	return c.swift.DeleteObject(ctx, name, deploymentObject(row))
}

func (c *nodeChannel) PendingRun(ctx context.Context, row heat.Deployment) (*wire.Config, error) {
	run, _, err := c.nodes.runOf(ctx, row)
	return run, err
}

func (c *nodeChannel) Omitted() []heat.Deployment { return c.omitted }

func (c *nodeChannel) HadNoArchive(ctx context.Context) (bool, error) {
	err := c.load(ctx)
	return err == nil && c.node.Format == 1, err
}
