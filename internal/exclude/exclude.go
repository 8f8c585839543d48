// Package exclude decides what the `exclude` of an entry of `files` leaves out. The provider asks it about a source,
// and the agent about a directory that it purges.
package exclude

import (
	"fmt"
	"path"
	"strings"

	"github.com/git-pkgs/gitignore"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

// Limits of one entry's patterns.
const (
	MaxPatterns     = 2000
	MaxPatternBytes = 4095
)

const gitName = ".git"

// Patterns returns the patterns in texts that have the form of a .gitignore, or of one line of it.
// A manifest holds the result, so it does not depend on comments, blank lines or line endings.
func Patterns(texts []string) []string {
	var patterns []string
	for _, text := range texts {
		for line := range strings.SplitSeq(charset.Clean(text), "\n") {
			line = strings.TrimRight(line, "\r")
			if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
				patterns = append(patterns, line)
			}
		}
	}
	return patterns
}

// Matcher is a list of patterns, ready for use.
type Matcher struct {
	given *gitignore.Matcher
	// git leaves out .git. It is apart from the rest, so that a wide pattern such as "!*/" does not bring that back.
	git *gitignore.Matcher
}

// Compile takes the result of Patterns. Its error continues a sentence that starts with the entry's name.
func Compile(patterns []string) (*Matcher, error) {
	if len(patterns) > MaxPatterns {
		return nil, fmt.Errorf("has %d patterns in exclude, and the limit is %d", len(patterns), MaxPatterns)
	}
	matcher := &Matcher{given: gitignore.New(""), git: gitignore.New("")}
	matcher.git.AddPatterns([]byte(gitName), "")
	for _, pattern := range patterns {
		if len(pattern) > MaxPatternBytes {
			return nil, fmt.Errorf("has a pattern in exclude that is longer than %d bytes", MaxPatternBytes)
		}
		matcher.given.AddPatterns([]byte(pattern), "")
		if asksForGit(pattern) {
			matcher.git.AddPatterns([]byte(pattern), "")
		}
	}
	if faults := matcher.given.Errors(); len(faults) > 0 {
		return nil, fmt.Errorf("has the pattern %q in exclude, which is not valid: %s", faults[0].Pattern, faults[0].Message)
	}
	return matcher, nil
}

func asksForGit(pattern string) bool {
	wanted, negated := strings.CutPrefix(pattern, "!")
	return negated && path.Base(strings.TrimRight(wanted, " ")) == gitName
}

// Excludes takes a path below the entry's directory, with forward slashes. What is in an excluded directory is excluded too.
func (m *Matcher) Excludes(name string, isDirectory bool) bool {
	return m.git.MatchPath(name, isDirectory) || m.given.MatchPath(name, isDirectory)
}
