package deployment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// archiveLag is how long another pipeline may take from storing a run in Heat to storing it in the archive.
const archiveLag = 2 * time.Second

// undelivered names the deployments that Heat has in progress for a node, and that the node will never be given.
// rows are the server's, as they were at listedAt. Only a warning depends on this, so a failure gives no text.
func (d *Deployer) undelivered(ctx context.Context, latest *latestRun, rows []heat.Deployment, listedAt time.Time) string {
	keeper := latest.keeper
	suspects, _ := keeper.Undeliverable(ctx, slices.DeleteFunc(slices.Clone(rows), d.isBeingChanged))
	if len(suspects) == 0 {
		return ""
	}
	if err := openstack.Sleep(ctx, archiveLag-time.Since(listedAt)); err != nil {
		return ""
	}
	rows, _ = d.rows.ofServer(ctx, keeper.Stored().Row.ServerID)
	confirmed, _ := keeper.Undeliverable(ctx, rows)
	var names []string
	for _, row := range confirmed {
		suspected := slices.ContainsFunc(suspects, func(suspect heat.Deployment) bool { return suspect.ID == row.ID && suspect.ConfigID == row.ConfigID })
		if suspected && len(names) < mostNamed {
			config, _ := d.project.Configs.Get(ctx, row.ConfigID)
			names = append(names, fmt.Sprintf("%q (%s)", config.Name, row.ID))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Heat has these deployments in progress for %s, but they did not come through its container, so they were not delivered:\n\n%s\n\n"+
		"If an apply was killed as it made one, apply that state again. Otherwise find out who made it, and remove it with `openstack software deployment delete`.",
		latest.server().Name(ctx), terminal.Indent(strings.Join(names, "\n")))
}

// isBeingChanged reports whether this very process has made a deployment, or has begun to change it.
func (d *Deployer) isBeingChanged(row heat.Deployment) bool {
	_, changing := d.changing.Load(row.ID)
	record, _ := records.Parse(row)
	return changing || record != nil && d.claims.Issued(record.Claim)
}
