package records

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestSummarize(t *testing.T) {
	outputs := map[string]json.RawMessage{"key": wire.Quote("plum"), "url": wire.Quote("web")}
	long := strings.Repeat("é", summaryStreamBytes)
	for name, c := range map[string]struct {
		stdout    string
		sensitive []string
		want      string
		outputs   int
		partial   bool
	}{
		"small":     {"made plum", nil, "made plum", 2, false},
		"sensitive": {"made plum", []string{"key"}, "made (sensitive)", 1, true},
		"unwritten": {"made pear", []string{"other"}, withheldStream, 2, true},
		"long":      {long, nil, wire.CutNotice + strings.Repeat("é", (summaryStreamBytes-len(wire.CutNotice))/2), 2, true},
	} {
		summary, partial := summarize(wire.Result{Stdout: c.stdout, Stderr: c.stdout, Outputs: outputs}, c.sensitive)
		if summary.Stdout != c.want || summary.Stderr != c.want || len(summary.Outputs) != c.outputs || partial != c.partial || len(outputs) != 2 {
			t.Errorf("%s: %.40q with %d outputs, partial %t", name, summary.Stdout, len(summary.Outputs), partial)
		}
	}
}
