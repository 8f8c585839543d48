package cloudinit

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestStringsThatYAMLWouldRetypeAreQuoted(t *testing.T) {
	for _, text := range []string{"off", "No", "y", "TRUE", "null", "~", "", "0644", "1e3", "1_000", "22:22", "2024-01-01", ".inf", "<<", "=", "a: b", "a #b", "- a", "a "} {
		result, err := CloudConfig(map[string]any{text: text})
		if want := header + `"` + text + `": "` + text + "\"\n"; err != nil || result.Text != want {
			t.Errorf("got %q, %v, want %q", result.Text, err, want)
		}
	}
}

func TestRenderedObjectsAreSoundParts(t *testing.T) {
	generator := anyObject(2)
	for seed := range 300 {
		result, err := CloudConfig(generator.Example(seed))
		if err != nil {
			t.Fatal(err)
		}
		if got := readBack(t, mustRender(t, texts(result.Text), Options{}).Text)[0]; got.encoding == "base64" {
			t.Fatalf("seed %d is not ASCII: %q", seed, result.Text)
		}
	}
}

func TestCloudConfigRefuses(t *testing.T) {
	var deep any
	for range MaxDepth + 1 {
		deep = map[string]any{"a": deep}
	}
	for want, config := range map[string]any{
		"not a string": header, "not a list": []any{}, "not null": nil, "nested more than": deep,
		"too large": map[string]any{"a": json.Number("1e999")}, "16 MiB": map[string]any{"a": strings.Repeat("\n", MaxBytes/2)},
	} {
		if _, err := CloudConfig(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestObjectWarnings(t *testing.T) {
	got := ObjectWarnings(map[string]any{"package": nil, "runcmd": nil, "write_files": []any{map[string]any{"permissions": json.Number("644")}}})
	if len(got) != 2 {
		t.Fatalf("got %q", got)
	}
	mustContain(t, got[0], `did you mean "packages"`)
	mustContain(t, got[1], "write_files[0].permissions")
}
