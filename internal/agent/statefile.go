//go:build linux

package agent

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (o Options) statePath(elements ...string) string {
	return filepath.Join(o.StateDir, filepath.Join(elements...))
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON(path string, value any) error {
	data, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	return journal.WriteFile(path, data)
}
