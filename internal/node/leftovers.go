package node

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// configReadsAtOnce bounds the requests that name a node's deployments.
const configReadsAtOnce = 8

// DeploymentName identifies a deployment to a person. Name is empty if its config is gone.
type DeploymentName struct{ Name, ID string }

// DeploymentsOn names the deployments that Heat has for a node, whichever state they belong to. Delete removes them all.
func (n *Nodes) DeploymentsOn(ctx context.Context, id string) ([]DeploymentName, error) {
	rows, err := n.heat.ListDeployments(ctx, id)
	if err != nil {
		return nil, err
	}
	names := make([]DeploymentName, len(rows))
	var reads errgroup.Group
	reads.SetLimit(configReadsAtOnce)
	for i, row := range rows {
		reads.Go(func() error {
			config, err := n.heat.GetConfig(ctx, row.ConfigID)
			names[i] = DeploymentName{config.Name, row.ID}
			return openstack.IgnoreNotFound(err)
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(names, func(a, b DeploymentName) int { return cmp.Compare(a.Name, b.Name) })
	return names, nil
}

// deleteDeployments returns the names of their objects in the node's container.
func (n *Nodes) deleteDeployments(ctx context.Context, id string) (objects []string, err error) {
	rows, err := n.heat.ListDeployments(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if err := n.heat.DeleteDeployment(ctx, row.ID); err != nil {
			return nil, err
		}
		if err := n.heat.DeleteDerivedConfig(ctx, row.ConfigID, id); err != nil {
			return nil, err
		}
		objects = append(objects, entryObject(row))
	}
	return objects, nil
}

// deleteOrphanConfigs removes the derived configs that killed applies left without a deployment. Finding them reads every
// unused config in the project, so it is done once, and only for providers with an owner, which expect to be killed.
func (n *Nodes) deleteOrphanConfigs(ctx context.Context, id string) error {
	if n.owner == "" {
		return nil
	}
	byServer, err := n.orphans.Get(ctx, "", func() (map[string][]string, error) { return n.findOrphanConfigs(ctx) })
	for _, configID := range byServer[id] {
		err = errors.Join(err, n.heat.DeleteDerivedConfig(ctx, configID, id))
	}
	return err
}

func (n *Nodes) findOrphanConfigs(ctx context.Context) (map[string][]string, error) {
	unused, err := n.heat.UnusedConfigs(ctx)
	if err != nil {
		return nil, err
	}
	return heat.ConfigsByServer(ctx, unused, n.heat.GetConfig)
}
