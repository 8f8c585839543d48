package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func released(t *testing.T, name string) []string {
	paths, _ := filepath.Glob(filepath.Join("testdata", "released", "*", name))
	if len(paths) == 0 {
		t.Fatalf("no release has a %s", name)
	}
	return paths
}

// opensWhole fails if reading and writing a stored object loses or changes anything.
func opensWhole[T any](t *testing.T, name string) {
	for _, path := range released(t, name) {
		stored, err := os.ReadFile(path)
		var opened T
		if err == nil {
			err = json.Unmarshal(stored, &opened)
		}
		if err != nil || !jsonvalue.Equal(opened, json.RawMessage(stored)) {
			t.Errorf("%s opens as %s (%v)", path, jsonvalue.Canonical(opened), err)
		}
	}
}

func TestReleasedNodeObjectsOpenWhole(t *testing.T) {
	opensWhole[wire.Document](t, "document.json")
	opensWhole[wire.Status](t, "status.json")
	opensWhole[node.Node](t, "node.json")
	opensWhole[channel.Entry](t, "entry.json")
	opensWhole[wire.Manifest](t, "manifest.json")
}
