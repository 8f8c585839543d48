package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// mostNamed limits the deployments that a message names.
const mostNamed = 20

// Namesakes finds the deployments that have a name on any of the servers. Like Read, it may answer from an earlier listing.
func (d *Deployer) Namesakes(ctx context.Context, name string, serverIDs []string) ([]Ref, error) {
	return d.namedInProject(ctx, name, func(row heat.Deployment) bool { return slices.Contains(serverIDs, row.ServerID) })
}

// Find returns the deployment that has an id or, failing that, the only one that has a name. With none, it returns ErrGone.
func (d *Deployer) Find(ctx context.Context, idOrName string) (Ref, error) {
	rows, err := d.rows.ofProject(ctx)
	if err != nil {
		return Ref{}, err
	}
	row, found := rows[idOrName]
	if found {
		return Ref{ID: row.ID, ServerID: row.ServerID}, nil
	}
	refs, err := d.namedInProject(ctx, idOrName, func(heat.Deployment) bool { return true })
	switch {
	case err != nil:
		return Ref{}, err
	case len(refs) == 0:
		return Ref{}, ErrGone
	case len(refs) == 1:
		return refs[0], nil
	}
	var choices []string
	for _, ref := range refs[:min(len(refs), mostNamed)] {
		choices = append(choices, ref.ID+" on server "+ref.ServerID)
	}
	return Ref{}, fmt.Errorf("%d deployments are named %q, so give an id, such as:\n\n%s", len(refs), idOrName, terminal.Indent(strings.Join(choices, "\n")))
}

func (d *Deployer) namedInProject(ctx context.Context, name string, among func(heat.Deployment) bool) ([]Ref, error) {
	all, err := d.rows.ofProject(ctx)
	if err != nil {
		return nil, err
	}
	var rows []heat.Deployment
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if among(all[id].Deployment) {
			rows = append(rows, all[id].Deployment)
		}
	}
	keepers, err := d.named(ctx, name, rows)
	var refs []Ref
	for _, keeper := range keepers {
		row := keeper.Stored().Row
		refs = append(refs, Ref{ID: row.ID, ServerID: row.ServerID})
	}
	return refs, err
}

// named opens the rows that have a name. One that another tool made has its name in its config.
func (d *Deployer) named(ctx context.Context, name string, rows []heat.Deployment) ([]records.Keeper, error) {
	var candidates []heat.Deployment
	for _, row := range rows {
		record, _ := records.Parse(row)
		if record == nil || record.Name == name {
			candidates = append(candidates, row)
		}
	}
	keepers, err := d.openAll(ctx, candidates)
	return slices.DeleteFunc(keepers, func(keeper records.Keeper) bool { return keeper.Stored().Record.Name != name }), err
}

// openAll passes over the rows that have vanished since the listing.
func (d *Deployer) openAll(ctx context.Context, rows []heat.Deployment) ([]records.Keeper, error) {
	var keepers []records.Keeper
	for _, row := range rows {
		keeper, err := d.project.Open(ctx, row)
		if openstack.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		keepers = append(keepers, keeper)
	}
	return keepers, nil
}
