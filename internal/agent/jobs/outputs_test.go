//go:build linux

package jobs

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestUndeclaredOutputsAreScreened(t *testing.T) {
	job := hooktest.NewJob(t, "script", "", map[string]any{"token": "plum-7731"})
	job.Secrets = []string{"token"}
	written := map[string]json.RawMessage{"port": wire.Quote("80"), "url": wire.Quote("https://plum-7731@db"), "key-plum-7731": wire.Quote("1")}
	if passed, refusals := ScreenOutputs(job, written); len(passed)+len(refusals) > 0 {
		t.Errorf("a config that declares no outputs gave %s, %q", passed, refusals)
	}
	passed, refusals := ScreenOutputs(hooktest.WithExtras(t, job, wire.Extras{AnyOutputs: true}), written)
	if len(passed) != 1 || wire.Text(passed["port"]) != "80" || len(refusals) != 2 {
		t.Fatalf("got %s, %q", passed, refusals)
	}
	if !strings.Contains(refusals[0], "its name holds") || !strings.Contains(refusals[1], "heat_node_file") || strings.Contains(refusals[0]+refusals[1], "plum") {
		t.Errorf("the refusals are %q", refusals)
	}
}
