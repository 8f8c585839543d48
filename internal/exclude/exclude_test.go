package exclude

import (
	"slices"
	"strings"
	"testing"
)

func TestGitIsLeftOutUnlessItIsNamed(t *testing.T) {
	paths := []string{".git/", ".git/config", "lib/.git", ".gitignore", "a.py", "a.log"}
	for patterns, want := range map[string]string{
		"":             ".gitignore a.py a.log",
		"*.log":        ".gitignore a.py",
		"* !*/ !*.py":  "a.py",
		"!.git* !*":    ".gitignore a.py a.log",
		"!.git":        ".git/ .git/config lib/.git .gitignore a.py a.log",
		"!/.git/":      ".git/ .git/config .gitignore a.py a.log",
		"!.git config": ".git/ lib/.git .gitignore a.py a.log",
	} {
		matcher, err := Compile(strings.Fields(patterns))
		if err != nil {
			t.Fatal(err)
		}
		kept := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
			return matcher.Excludes(strings.CutSuffix(name, "/"))
		})
		if got := strings.Join(kept, " "); got != want {
			t.Errorf("%q keeps %q, want %q", patterns, got, want)
		}
	}
}

func TestPatternsDoNotDependOnHowAFileWasSaved(t *testing.T) {
	const windows = "\ufeff*.log\r\n# built\r\n\r\n/dist/\r\n\\#a\r\n"
	for _, texts := range [][]string{
		{"*.log", "/dist/", `\#a`},
		{"*.log\n  \n/dist/\n", "", `\#a`},
		{windows},
		strings.Split(windows, "\n"),
	} {
		if got := Patterns(texts); !slices.Equal(got, []string{"*.log", "/dist/", `\#a`}) {
			t.Errorf("%q gives %q", texts, got)
		}
	}
}

func TestCompileSaysWhatIsWrong(t *testing.T) {
	for want, patterns := range map[string][]string{
		"the limit is 2000":                slices.Repeat([]string{"a"}, MaxPatterns+1),
		"longer than 4095 bytes":           {strings.Repeat("a", MaxPatternBytes+1)},
		`"[[:colour:]]" in exclude, which`: {"a", "[[:colour:]]"},
	} {
		if _, err := Compile(patterns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestManyStarsDoNotTakeForEver(t *testing.T) {
	matcher, err := Compile([]string{strings.Repeat("*a", 100) + "b", strings.Repeat("**/a*/", 50) + "b"})
	if err != nil {
		t.Fatal(err)
	}
	if matcher.Excludes(strings.Repeat("a", 255), false) || matcher.Excludes(strings.Repeat("a/", 200)+"c", false) {
		t.Error("a path with no b is excluded")
	}
}
