package deployment

import (
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestReleasedDeploymentsWouldNotRunAgain(t *testing.T) {
	checked := 0
	for _, path := range releasetest.Paths(t, "deployments.json") {
		rows := releasetest.Open[[]heat.Deployment](t, path)
		configs := releasetest.Open[map[string]wire.Config](t, filepath.Join(filepath.Dir(path), "configs.json"))
		for _, config := range configs {
			delete(config.Options, heat.OptionCreateToken) // as Heat's client does
		}
		for _, row := range rows {
			stored, err := records.Parse(row)
			if err != nil || !jsonvalue.Equal(stored, row.InputValues[wire.InputRecord]) {
				t.Fatalf("%s opens as %s (%v)", row.InputValues[wire.InputRecord], jsonvalue.Canonical(stored), err)
			}
			view := view(records.Stored{Row: row, Record: *stored})
			source := softwareconfig.SourceOf(configs[view.ConfigID])
			if view.ConfigID == "" {
				derived := softwareconfig.Restore(configs[row.ConfigID])
				source = softwareconfig.Inline(view.Name, wire.Text(derived.Config.Config), derived.Extras())
			}
			wanted, err := softwareconfig.Fill(source, view.InputValues)
			if digest := wanted.Digest(view.Triggers, view.SecretsVersion); err != nil || digest != stored.Digest {
				t.Errorf("%s: digest %s (%v), stored %s", view.Name, digest, err, stored.Digest)
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("no release has a deployment")
	}
}
