//go:build linux

package install

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxDriftLines is how many paths of one deployment are named.
const maxDriftLines = 20

func (s *Installer) isWatched(l *ledger) bool { return l.RunID != "" && s.isLive(l) }

func (r *heldPath) latest() state {
	if r.seen != nil {
		return *r.seen
	}
	return r.Left
}

// Scan compares the watched files with how their runs left them, and reports whether there are any.
func (s *Installer) Scan(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scan(ctx)
}

func (s *Installer) scan(ctx context.Context) (watching bool) {
	for _, l := range s.ledgers {
		if !s.isWatched(l) {
			l.differences = nil
			continue
		}
		differences := map[string]string{}
		for name, held := range l.Paths {
			if !held.isWatched() || ctx.Err() != nil {
				continue
			}
			watching = true
			text := held.difference(ctx, name)
			if text != "" {
				differences[name] = text
			}
		}
		watching = watching || len(l.Purged) > 0
		strays, err := s.newStrays(ctx, l)
		if ctx.Err() != nil {
			return true
		}
		if err != nil {
			differences[l.Purged[0].Path] = err.Error()
		}
		for _, name := range strays {
			differences[name] = "not in the source"
		}
		l.differences = differences
		s.unmarkMended(l)
	}
	return watching
}

func (r *heldPath) isWatched() bool { return !r.Parent && r.Left.exists() }

const pythonCacheDir = "__pycache__"

// isBytecode reports a file that Python writes anew whenever its source has another date, as each install gives it.
func isBytecode(name string) bool {
	return path.Base(path.Dir(name)) == pythonCacheDir && strings.HasSuffix(name, ".pyc")
}

func (r *heldPath) difference(ctx context.Context, name string) string {
	known := r.latest()
	if !known.isFile() || known.Size != r.Left.Size { // then it has no digest to compare with
		known = r.Left
	}
	found, err := observe(ctx, name, known)
	if err != nil {
		return "cannot be read"
	}
	r.seen = nil
	if found != r.Left {
		r.seen = new(found)
	}
	if isBytecode(name) && found.isFile() {
		return ""
	}
	return describe(r.Left, found)
}

// describe says how one state differs from another, if it does.
func describe(was, now state) string {
	switch {
	case !now.exists():
		return "removed"
	case now.Kind != was.Kind:
		return fmt.Sprintf("now a %s, was a %s", now.Kind, was.Kind)
	}
	var parts []string
	if now.Target != was.Target {
		parts = append(parts, "target changed")
	} else if !now.sameContent(was) {
		parts = append(parts, "content changed")
	}
	if now.Mode != was.Mode {
		parts = append(parts, fmt.Sprintf("mode %04o, was %04o", now.Mode, was.Mode))
	}
	if now.UID != was.UID || now.GID != was.GID {
		parts = append(parts, fmt.Sprintf("owner %d:%d, was %d:%d", now.UID, now.GID, was.UID, was.GID))
	}
	return strings.Join(parts, "; ")
}

// Drift returns what the last scan and the last checks found, by deployment, and those deployments' names.
func (s *Installer) Drift() (drift map[string]wire.Drift, names map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.ledgers {
		if !s.isWatched(l) {
			continue
		}
		entry := l.drift()
		if entry.Text == "" {
			continue
		}
		if drift == nil {
			drift, names = map[string]wire.Drift{}, map[string]string{}
		}
		drift[l.ID], names[l.ID] = entry, l.Name
	}
	return drift, names
}

func (l *ledger) drift() wire.Drift {
	var lines, duringRuns, others []string
	if l.TakenBy != "" {
		lines = append(lines, fmt.Sprintf("the deployment %q has taken over its files", l.TakenBy))
	}
	if l.Check != nil && l.Check.Failure != "" {
		lines = append(lines, l.Check.Failure)
	}
	for _, name := range slices.Sorted(maps.Keys(l.differences)) {
		line := printable(name) + ": " + l.differences[name]
		run, marked := l.ChangedDuring[name]
		if marked {
			duringRuns = append(duringRuns, fmt.Sprintf("%s (while %q ran)", line, run))
		} else {
			others = append(others, line)
		}
	}
	paths := slices.Concat(duringRuns, others) // those that stop a repair must not be cut
	lines = append(lines, paths[:min(len(paths), maxDriftLines)]...)
	if len(paths) > maxDriftLines {
		lines = append(lines, fmt.Sprintf("and %d more", len(paths)-maxDriftLines))
	}
	return wire.Drift{RunID: l.RunID, Text: strings.Join(lines, "\n"), NoRepair: len(duringRuns) > 0}
}

func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
