package run

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestJudge(t *testing.T) {
	var content softwareconfig.Content
	content.Outputs = []wire.Output{{Name: "url"}, {Name: "problem", ErrorOutput: true}}
	outputs := func(name, value string) map[string]json.RawMessage {
		return map[string]json.RawMessage{name: wire.Quote(value)}
	}
	for name, c := range map[string]struct {
		key     string
		result  wire.Result
		want    Ending
		reason  string
		outputs int
	}{
		"success":                 {"", wire.Result{Outputs: outputs("url", "web")}, Succeeded, "Outputs received", 1},
		"an undeclared output":    {"", wire.Result{Outputs: outputs("other", "x")}, Succeeded, "Outputs received", 0},
		"an exit code":            {"", wire.Result{ExitCode: 3}, Failed, "Exited with code 3", 0},
		"an error output":         {"", wire.Result{Outputs: outputs("problem", "plum-7731")}, Failed, `"problem" was set: ${word}`, 1},
		"stars, with no secret":   {"", wire.Result{Outputs: outputs("url", "***")}, Succeeded, "Outputs received", 1},
		"stars that were written": {"key", wire.Result{Outputs: outputs("url", "***")}, Succeeded, "Outputs received", 1},
	} {
		run := &Run{KeyFingerprint: c.key, InputValues: map[string]any{"word": "plum-7731"}}
		if got := run.judge(c.result, content); got.Ending != c.want || !strings.Contains(got.Reason, c.reason) || len(got.Result.Outputs) != c.outputs {
			t.Errorf("%s: %+v, with the outputs %s", name, got, got.Result.Outputs)
		}
	}
}
