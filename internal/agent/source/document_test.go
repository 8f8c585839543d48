//go:build linux

package source

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestADocumentFromANewerProviderFailsItsRuns(t *testing.T) {
	document, err := Parse([]byte(`{"heat-agent": {"format": 2}, "deployments": [{"id": "a"}]}`))
	if err != nil || !strings.Contains(document.Runs[0].Fault, "upgrade the agent") {
		t.Errorf("got %+v, %v", document, err)
	}
}

func TestADeploymentWithoutAnIDIsNamedByItsContent(t *testing.T) {
	document, err := Parse([]byte(`{"deployments": [{"name":"a","group":"script"}, { "group": "script",
		"name": "a" }, {"name":"b","group":"script"}]}`))
	if runs := document.Runs; err != nil || runs[0].ID != runs[1].ID || runs[0].ID == runs[2].ID {
		t.Errorf("got %+v, %v", runs, err)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(`{"deployments": [], "os-collect-config": {"collectors": ["heat"], "cfn": {"path": null}}}`)
	f.Add(`{"deployments": [{"id": "a", "inputs": [{"name": "x", "value": {"y": [1]}}], "outputs": 7}, null, 1], "heat-agent": {"format": 1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		document, err := Parse([]byte(text))
		if err != nil && len(document.Runs) > 0 {
			t.Fatal("a broken document has runs")
		}
		again, _ := Parse([]byte(text + "\n"))
		for i, run := range document.Runs {
			if _, err := json.Marshal(run); err != nil || run.ID == "" || run.ID != again.Runs[i].ID {
				t.Fatalf("run %+v has no stable id, or cannot be stored: %v", run, err)
			}
		}
	})
}
