//go:build acceptance

package hot

import (
	"bytes"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

const parseWithHeat = `
import json, sys
from heat.common import template_format
json.dump([template_format.simple_parse(text) for text in json.load(sys.stdin)], sys.stdout)
`

func TestAccParseAgreesWithHeat(t *testing.T) {
	var texts []string
	for _, text := range slices.Sorted(maps.Keys(parseCases)) {
		if text[0] == '[' || text[:2] == "- " {
			text = "list:\n" + map[bool]string{true: "  "}[text[0] == '['] + text
		}
		if text[0] != '#' {
			texts = append(texts, text)
		}
	}
	// Every short word over the characters that make up YAML's numbers.
	words := []string{""}
	for range 4 {
		for _, word := range words {
			for _, letter := range "018._:-+exb" {
				words = append(words, word+string(letter))
			}
		}
	}
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		if _, err := parse([]byte("a: " + word)); err == nil {
			texts = append(texts, "a: "+word)
		}
	}

	input, _ := json.Marshal(texts)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "/usr/bin/python3", "-c", parseWithHeat)
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var theirs []json.RawMessage
	if err := json.Unmarshal(output, &theirs); err != nil || len(theirs) != len(texts) || len(texts) < 10000 {
		t.Fatalf("%d results for %d texts: %v", len(theirs), len(texts), err)
	}
	for i, text := range texts {
		if ours, err := parse([]byte(text)); err != nil || !jsonvalue.Equal(ours.Value(), theirs[i]) {
			t.Errorf("%q: Heat reads %s, we read %v (%v)", text, theirs[i], ours, err)
		}
	}
}
