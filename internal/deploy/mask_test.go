package deploy

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestInputsShowAsTheirNames(t *testing.T) {
	hide := inputMasker(map[string]any{
		"short": "1234567", "word": "it's a secret", "number": json.Number("123456789"), "none": nil,
		"pem": "first line\n}\nsecond line\n", "db": map[string]any{"user": "admin", "keys": []any{"say \"plum\""}},
	})
	for text, want := range map[string]string{
		"1234567 admin }":            "1234567 admin }",
		"+ echo 'it'\\''s a secret'": "+ echo '${word}'",
		"n=123456789":                "n=${number}",
		"> second line":              "> ${pem}",
		`{"a": "say \"plum\""}`:      `{"a": "${db}"}`,
	} {
		if got := hide(text); got != want {
			t.Errorf("%q shows as %q, want %q", text, got, want)
		}
	}
}

func TestHalfAValueAtACutIsNotShown(t *testing.T) {
	if got, want := lastLines(wire.CutNotice+"um-7731\nnext\n"), wire.CutNotice+"next"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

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
