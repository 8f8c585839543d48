package deployment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// archiveLag is how long another pipeline may take from storing a run in Heat to storing it in the archive.
const archiveLag = 2 * time.Second

// undelivered names the deployments that Heat has in progress for the node, and that its document leaves out.
func (t *tracked) undelivered(ctx context.Context) string {
	publisher, ok := t.channel.(channel.Publisher)
	if !ok {
		return ""
	}
	suspects := slices.DeleteFunc(slices.Clone(publisher.Omitted()), func(row heat.Deployment) bool {
		_, own := t.derived.Load(row.ConfigID)
		return own
	})
	if len(suspects) == 0 || openstack.Sleep(ctx, archiveLag) != nil {
		return ""
	}
	omitted, _ := publisher.WouldOmit(ctx) // only a warning depends on it
	var names []string
	for _, row := range omitted {
		if slices.ContainsFunc(suspects, func(suspect heat.Deployment) bool { return suspect.ConfigID == row.ConfigID }) {
			config, _ := t.configs.Get(ctx, row.ConfigID)
			names = append(names, fmt.Sprintf("%q (%s)", config.Name, row.ID))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Heat has these deployments in progress for %s, but they did not come through its container, so they were not delivered:\n\n%s\n\n"+
		"If an apply was killed as it made one, apply that state again. Otherwise find out who made it, and remove it with `openstack software deployment delete`.",
		t.server().Name(ctx), terminal.Indent(strings.Join(names[:min(len(names), mostListed)], "\n")))
}
