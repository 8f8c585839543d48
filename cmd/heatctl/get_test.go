package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGetRefusesBadArgumentsBeforeItSignsIn(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("elsewhere", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"is not a node and an absolute path": {"web:var/log", "-"},
		"at most 4095 bytes":                 {"web:/" + strings.Repeat("a", 5000), "-"},
		"--timeout must be":                  {"web:/a", "-", "--timeout", "0"},
		"LOCAL is empty":                     {"web:/a", ""},
		"link is not a regular file":         {"web:/link", dir},
		"none/ is not a directory":           {"web:/a", dir + "/none/"},
		"none/a: no such file or directory":  {"web:/a", dir + "/none/a"},
	} {
		var printed strings.Builder
		code := execute(t.Context(), &app{stdout: &printed, stderr: &printed}, append([]string{"get"}, args...))
		if code != exitFailed || !strings.Contains(printed.String(), want) {
			t.Errorf("exit code %d and %q, want %q", code, printed.String(), want)
		}
	}
}

func TestANameAndAPathMayHoldColons(t *testing.T) {
	name, remote, err := splitSource("eu:web:/var/log/10:30:/a")
	if name != "eu:web" || remote != "/var/log/10:30:/a" || err != nil {
		t.Errorf("got %q and %q: %v", name, remote, err)
	}
}

func TestBarLine(t *testing.T) {
	for want, got := range map[string]string{
		"100% [####################] 0 B of 0 B":                                   barLine(0, 0, 0),
		" 25% [#####               ] 512.0 MiB of 2048.0 MiB  1.0 MiB/s  25m left": barLine(1<<29, 1<<31, 1<<20),
	} {
		if got != want || len(got) > barLineWidth {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
