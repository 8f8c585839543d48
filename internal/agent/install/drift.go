//go:build linux

package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxDriftLines is how many paths of one deployment are named.
const maxDriftLines = 20

func (s *Store) isWatched(l *ledger) bool { return l.RunID != "" && s.isLive(l) }

func (r *record) latest() state {
	if r.seen != nil {
		return *r.seen
	}
	return r.Left
}

// Scan compares the watched files with how their runs left them, and reports whether there are any.
func (s *Store) Scan(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scan(ctx)
}

func (s *Store) scan(ctx context.Context) (watching bool) {
	for _, l := range s.ledgers {
		if !s.isWatched(l) {
			l.differences = nil
			continue
		}
		differences := map[string]string{}
		for name, held := range l.Paths {
			if ctx.Err() != nil {
				return true
			}
			if held.Parent || !held.Left.exists() {
				continue
			}
			watching = true
			if text := held.difference(ctx, name); text != "" {
				differences[name] = text
			}
		}
		if ctx.Err() == nil {
			l.differences = differences
		}
	}
	return watching
}

func (r *record) difference(ctx context.Context, name string) string {
	known := r.latest()
	if !known.isFile() || known.Size != r.Left.Size { // then it has no digest to compare with
		known = r.Left
	}
	found, err := observe(ctx, name, known)
	if err != nil {
		return "cannot be read"
	}
	if r.seen = nil; found != r.Left {
		r.seen = new(found)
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
func (s *Store) Drift() (drift map[string]wire.Drift, names map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.ledgers {
		if !s.isWatched(l) {
			continue
		}
		var lines []string
		if l.Check != nil && l.Check.Failure != "" {
			lines = append(lines, l.Check.Failure)
		}
		for i, name := range slices.Sorted(maps.Keys(l.differences)) {
			if i == maxDriftLines {
				lines = append(lines, fmt.Sprintf("and %d more", len(l.differences)-i))
				break
			}
			lines = append(lines, printable(name)+": "+l.differences[name])
		}
		if len(lines) == 0 {
			continue
		}
		if drift == nil {
			drift, names = map[string]wire.Drift{}, map[string]string{}
		}
		drift[l.ID], names[l.ID] = wire.Drift{RunID: l.RunID, Text: strings.Join(lines, "\n")}, l.Name
	}
	return drift, names
}

func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
