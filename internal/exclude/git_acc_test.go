//go:build acceptance

package exclude

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A manifest's digest depends on the library's answers, so a new version of it has to pass this.
func TestAccPatternsKeepWhatGitKeeps(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) string {
		command := exec.Command("git", args...)
		command.Dir, command.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1"}
		printed, err := command.Output()
		must(err)
		return string(printed)
	}
	files := []string{"a/a/a", "a/a/b.log", "a/b", "a/1", "b/a/b/a", "b/.env", "b/ab", "ab", "b.log", "1", "{a,b}", "a b", "#a", "!a"}
	slices.Sort(files)
	for _, name := range files {
		must(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	git("init", "--quiet")
	list := filepath.Join(t.TempDir(), "patterns")

	random := rand.New(rand.NewPCG(21, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	telling := 0
	for range 500 {
		text := ""
		for range 1 + random.IntN(4) {
			names := make([]string, 1+random.IntN(3))
			for i := range names {
				names[i] = pick("a", "a", "b", "b", "*", "*", "**", "**", "?", "a*", "*.log", ".*", "[ab]", "[!a]", "[[:digit:]]", "{a,b}", `a\ b`, `\#a`, `\!a`)
			}
			text += pick("", "", "!") + pick("", "", "/") + strings.Join(names, "/") + pick("", "", "", "/", " ") + pick("\n", "\n", "\r\n")
		}
		must(os.WriteFile(list, []byte(text), 0o600))
		matcher, err := Compile(Patterns([]string{text}))
		must(err)
		got := ""
		for _, name := range files {
			if !matcher.Excludes(name, false) {
				got += name + "\x00"
			}
		}
		if want := git("ls-files", "-z", "--others", "--exclude-from", list); got != want {
			t.Fatalf("%q keeps %q, and Git keeps %q", text, got, want)
		}
		if kept := strings.Count(got, "\x00"); kept > 0 && kept < len(files) {
			telling++
		}
	}
	if telling < 150 {
		t.Errorf("only %d lists kept some files and left out others", telling)
	}
}
