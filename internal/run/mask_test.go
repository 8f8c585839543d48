package run

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestInputsShowAsTheirNames(t *testing.T) {
	hide := (&Run{InputValues: map[string]any{
		"short": "1234567", "word": "it's a secret", "number": json.Number("123456789"), "none": nil,
		"pem": "first line\n}\nsecond line\n", "db": map[string]any{"user": "admin", "keys": []any{"say \"plum\""}},
	}}).maskFor(nil).Text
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
	if got, want := LastLines(wire.CutNotice+"um-7731\nnext\n"), wire.CutNotice+"next"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOutputThatEndsWithinAValueDoesNotShowItsStart(t *testing.T) {
	r := &Run{InputValues: map[string]any{"token": "plum-7731-pêche"}}
	waiting := &follower{Run: r, hideInputs: r.maskFor(nil).Stream}
	for printed, want := range map[string]string{
		"using plum-7731":             "using ${token}",
		"using plum-7731-p\uFFFD":     "using ${token}",
		"using plum\x1b[1m-7731":      "using ${token}",
		"using plum-77":               "using plum-77",
		"plum-7731 is another word\n": "plum-7731 is another word",
	} {
		if got := waiting.tail(printed); got != want {
			t.Errorf("%q shows as %q, want %q", printed, got, want)
		}
	}
	hide := OutputMask(&wire.Result{Outputs: map[string]json.RawMessage{"key": wire.Quote("plum-7731-pear")}}, []string{"key"})
	if got := hide("made plum-7731"); got != "made (sensitive)" {
		t.Errorf("a sensitive output shows as %q", got)
	}
}

func TestAMessageThatEndsAsAValueBeginsIsLeftAlone(t *testing.T) {
	var content softwareconfig.Content
	content.Inputs = []wire.Input{{Name: "dir", Value: wire.Quote("/opt/shop/releases/42")}}
	if got := ContentMask(content).Text("changed: /opt/shop"); got != "changed: /opt/shop" {
		t.Errorf("it shows as %q", got)
	}
}

func TestOutputInErrorsIsMaskedBoundedAndPrintable(t *testing.T) {
	hide := OutputMask(&wire.Result{Outputs: map[string]json.RawMessage{"pem": wire.Quote("line one\nline two\n"), "open": wire.Quote("public")}}, []string{"pem", "unset"})
	if got := hide("public > line two"); got != "public > (sensitive)" {
		t.Errorf("masked as %q", got)
	}
	got := LastLines(strings.Repeat("early\n", 100) + "\x1b[31mred\x1b[0m\r\nbell\a\n\n")
	if want := strings.Repeat("early\n", tailLines-2) + "red\nbell"; got != want {
		t.Errorf("the tail is %q", got)
	}
}
