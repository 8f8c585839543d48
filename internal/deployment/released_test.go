package deployment

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestReleasedDeploymentsWouldNotRunAgain(t *testing.T) {
	releases, _ := filepath.Glob("../../testdata/released/[0-9]*")
	checked := 0
	for _, release := range releases {
		var rows []heat.Deployment
		var configs map[string]wire.Config
		for name, into := range map[string]any{"deployments.json": &rows, "configs.json": &configs} {
			if data, err := os.ReadFile(filepath.Join(release, name)); err != nil || json.Unmarshal(data, into) != nil {
				t.Fatalf("cannot read %s of %s", name, release)
			}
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
