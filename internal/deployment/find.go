package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// mostListed limits the deployments that a message names.
const mostListed = 20

// Namesakes finds the deployments that have a name on any of the servers. Like Read, it may answer from an earlier listing.
func (d *Deployer) Namesakes(ctx context.Context, name string, serverIDs []string) ([]Ref, error) {
	return d.namedInProject(ctx, name, func(row heat.Deployment) bool { return slices.Contains(serverIDs, row.ServerID) })
}

// Find returns the deployment that has an id or, failing that, the only one that has a name. With none, it returns ErrGone.
func (d *Deployer) Find(ctx context.Context, idOrName string) (Ref, error) {
	rows, err := d.allRows(ctx)
	if err != nil {
		return Ref{}, err
	}
	if row, found := rows[idOrName]; found {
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
	for _, ref := range refs[:min(len(refs), mostListed)] {
		choices = append(choices, ref.ID+" on server "+ref.ServerID)
	}
	return Ref{}, fmt.Errorf("%d deployments are named %q, so give an id, such as:\n\n%s", len(refs), idOrName, terminal.Indent(strings.Join(choices, "\n")))
}

func (d *Deployer) namedInProject(ctx context.Context, name string, among func(heat.Deployment) bool) ([]Ref, error) {
	all, err := d.allRows(ctx)
	if err != nil {
		return nil, err
	}
	var rows []heat.Deployment
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if among(all[id].Deployment) {
			rows = append(rows, all[id].Deployment)
		}
	}
	found, err := d.named(ctx, name, rows)
	var refs []Ref
	for _, t := range found {
		refs = append(refs, Ref{ID: t.row.ID, ServerID: t.row.ServerID})
	}
	return refs, err
}

func (d *Deployer) named(ctx context.Context, name string, rows []heat.Deployment) ([]*tracked, error) {
	found, err := d.trackAll(ctx, slices.DeleteFunc(rows, func(row heat.Deployment) bool {
		stored, _ := recordOf(row)
		return stored != nil && stored.Name != name
	}))
	return slices.DeleteFunc(found, func(t *tracked) bool { return t.record.Name != name }), err
}

// trackAll passes over the rows that have vanished since they were listed.
func (d *Deployer) trackAll(ctx context.Context, rows []heat.Deployment) ([]*tracked, error) {
	var found []*tracked
	for _, row := range rows {
		t, err := d.track(ctx, row)
		if openstack.IgnoreNotFound(err) != nil {
			return nil, err
		} else if err == nil {
			found = append(found, t)
		}
	}
	return found, nil
}
