package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestNoTerraformLibraryIsLinked(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(listed), "/internal/node\n") {
		t.Fatalf("go list: %v\n%s", err, listed)
	}
	for _, name := range strings.Fields(string(listed)) {
		if strings.Contains(name, "hashicorp") || strings.Contains(name, "/internal/provider") || strings.Contains(name, "/internal/agent") {
			t.Errorf("heatctl links %s", name)
		}
	}
}

func TestListsCannotDriveATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\tb\u009b\u202e\x7f\nc"
	print := func(as format, items ...string) string {
		var printed strings.Builder
		err := printList(&printed, as, items, []string{"NAME", "NOTE"}, func(item string) []string { return []string{item, ""} })
		if err != nil {
			t.Fatal(err)
		}
		return printed.String()
	}
	if got := print(formatTable, hostile); got != "NAME   NOTE\na b c  -\n" {
		t.Errorf("the table is %q", got)
	}
	encoded := print(formatJSON, hostile)
	var decoded []string
	err := json.Unmarshal([]byte(encoded), &decoded)
	if err != nil || decoded[0] != hostile || strings.ContainsAny(encoded, "\x1b\u009b\u202e\x7f") {
		t.Errorf("the JSON is %q: %v", encoded, err)
	}
	if got := print(formatJSON); got != "[]\n" {
		t.Errorf("an empty list is %q", got)
	}
}
