//go:build linux

package install

import (
	"errors"
	"os"
	"path"
	"strings"
)

// wasTaken asks the disk, if the step was not taken by this process. In doubt it answers so that no backup is dropped.
func (s *step) wasTaken() bool {
	if s.taken {
		return true
	}
	found, err := look(s.Path)
	switch {
	case s.Staged != "":
		staged, stagedErr := look(s.Staged)
		if s.Restore != nil {
			return stagedErr == nil && !staged.exists() && found.sameContent(s.Restore.Was)
		}
		return !staged.exists() || s.NewBackup && !found.exists()
	case s.Access != nil:
		return s.After != nil || found.access == *s.Access
	case s.Remove:
		return err == nil && !found.exists()
	}
	return s.After != nil
}

// settle records as much of a ledger's change as was done, and removes what it has left lying. It ends every change,
// also one that failed or that a crash cut short, and can itself be cut short at any point.
func (s *Store) settle(l *ledger) error {
	c := l.Change
	if c == nil {
		return s.releaseTakenOver(l)
	}
	if c.Ready {
		if err := s.record(l, c); err != nil {
			return err
		}
	}
	for _, next := range c.Steps {
		held := l.Paths[next.Path]
		if next.Restore != nil && held == nil {
			_ = os.Remove(s.backupPath(next.Restore)) // a link has no copy
		} else if next.NewBackup && (held == nil || held.Backup == nil) {
			_ = os.Remove(s.backupPath(next.After.Backup)) // it may not have been taken
		}
	}
	for dir := range c.stagingDirs() {
		names, _ := listDir(dir) // it may not have been made
		for _, name := range names {
			if strings.HasPrefix(name, c.Token) && unlink(path.Join(dir, name), false) != nil {
				_ = unlink(path.Join(dir, name), true)
			}
		}
		_ = unlink(dir, true) // what another user has put in its place stays
	}
	if l.Change = nil; l.ID == "" {
		return s.forget(l)
	}
	return errors.Join(s.save(l), s.releaseTakenOver(l))
}

// record saves the steps that were taken. That must come before the staging directories go, as only they tell which were.
func (s *Store) record(l *ledger, c *change) error {
	parents := map[string]bool{}
	for _, next := range c.Steps {
		if !next.wasTaken() {
			continue
		}
		if next.taken = true; next.After == nil {
			delete(l.Paths, next.Path)
		} else {
			l.Paths[next.Path] = next.After
		}
		if next.Staged != "" || next.Remove {
			parents[path.Dir(next.Path)] = true
		}
	}
	if err := syncDirs(parents, false); err != nil {
		return err
	}
	c.Ready = false
	err := s.save(l)
	c.Ready = err != nil
	return err
}

// releaseTakenOver drops from other ledgers the paths that a ledger has taken over.
func (s *Store) releaseTakenOver(l *ledger) error {
	var problems []error
	for _, other := range s.ledgers {
		before := len(other.Paths)
		for name, theirs := range other.Paths {
			if own := l.Paths[name]; own != nil && own.Takeovers > theirs.Takeovers && (!own.IsDir || !theirs.IsDir || !s.isLive(other)) {
				delete(other.Paths, name)
			}
		}
		switch {
		case len(other.Paths) == before:
		case len(other.Paths) == 0 && !s.isLive(other):
			problems = append(problems, s.forget(other))
		default:
			problems = append(problems, s.save(other))
		}
	}
	return errors.Join(problems...)
}
