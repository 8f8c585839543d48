package deployment

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestANewDeploymentDoesNotShareTheFilesOfARenamedOne(t *testing.T) {
	first := newFilesKey("site", nil)
	renamed := heat.Deployment{InputValues: records.Record{Name: "old-site", FilesKey: first}.InputValues(nil)}
	if newFilesKey("site", []heat.Deployment{{}, renamed}) == first {
		t.Error("two deployments have one key")
	}
	if other := (heat.Deployment{InputValues: records.Record{FilesKey: newFilesKey("db", nil)}.InputValues(nil)}); newFilesKey("site", []heat.Deployment{other}) != first {
		t.Error("a create that is tried again would not find its upload")
	}
}

func TestAFileNeedsAValueForItsInput(t *testing.T) {
	spec := Spec{Arguments: Arguments{InputValues: map[string]any{"unknown": nil}}, Secrets: map[string]any{"token": "x"}}
	filled := []wire.Input{wire.TextInput("default", ""), {Name: "declared", Value: wire.Encode(nil)}}
	for input, lacking := range map[string]bool{"unknown": false, "token": false, "default": false, "declared": true, "tokn": true} {
		for _, file := range []wire.FileEntry{{Input: input}, {Substitute: map[string]string{"A": "default", "B": input}}} {
			if err := CheckInputFiles([]wire.FileEntry{file}, spec, filled); errors.Is(err, ErrNoValue) != lacking {
				t.Errorf("%+v: %v", file, err)
			}
		}
	}
}

func TestDriftIsFitForAPlan(t *testing.T) {
	stored := records.Stored{
		Record:     records.Record{Sensitive: []string{"key"}},
		FullResult: &wire.Result{Outputs: map[string]json.RawMessage{"key": wire.Quote("battery-staple")}},
	}
	inputs := run.ValuesMask(map[string]any{"password": "correct-horse"})
	text := describeDrift(stored, "check: \x1b[2Jcorrect-\x1b[31mhorse battery-staple\n"+strings.Repeat("é", maxDriftBytes), inputs)
	if !strings.Contains(text, "${password}") || strings.Contains(text, "battery") || strings.Contains(text, "\x1b") || len(text) > maxDriftBytes+100 {
		t.Errorf("%d bytes: %.100q", len(text), text)
	}
}
