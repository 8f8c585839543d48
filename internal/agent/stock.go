//go:build linux

package agent

import (
	"os"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// adoptFromStockAgent reports whether heat-config has a marker for a run, and then records the run as done. Heat goes
// on listing it, and the marker may not last: old releases kept it under /var/run, and a clean-up removes it.
func (a *agent) adoptFromStockAgent(run wire.Config) bool {
	for _, dir := range []string{"var/lib", "var/run"} {
		if marker, err := os.Stat(filepath.Join(a.Root, dir, "heat-config/deployed", journal.Key(run.ID)+".json")); err == nil {
			a.save(journal.Record{
				Phase: journal.Done, ID: run.ID, Name: run.Name, Group: run.Group, Action: run.InputText(wire.InputAction),
				StartedAt: marker.ModTime().UTC(), Adopted: true,
			})
			return true
		}
	}
	return false
}
