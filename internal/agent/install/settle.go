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
func (s *Installer) settle(l *ledger) error {
	c := l.Change
	if c == nil {
		return s.releaseTakenOver(l)
	}
	if c.Ready {
		if err := s.recordSteps(l, c); err != nil {
			return err
		}
	}
	if c.Copies != "" {
		_ = os.RemoveAll(c.Copies) // no step was taken, and what stays only takes room
	}
	for _, next := range c.Steps {
		held := l.Paths[next.Path]
		if next.Restore != nil && held == nil {
			_ = os.Remove(s.backupPath(next.Restore)) // a link has no copy
		} else if next.NewBackup && (held == nil || held.Backup == nil || held.Backup.Name != next.After.Backup.Name) {
			_ = os.Remove(s.backupPath(next.After.Backup)) // it may not have been taken
		}
	}
	for dir := range c.stagingDirs() {
		names, _ := listDir(dir) // it may not have been made
		for _, name := range names {
			if !strings.HasPrefix(name, c.Token) {
				continue
			}
			if err := unlink(path.Join(dir, name), false); err != nil {
				_ = unlink(path.Join(dir, name), true)
			}
		}
		_ = unlink(dir, true) // what another user has put in its place stays
	}
	l.Change = nil
	if l.ID == "" {
		return errors.Join(s.noteOneOffSecrets(l), s.forget(l))
	}
	return errors.Join(s.save(l), s.releaseTakenOver(l))
}

// recordSteps saves the steps that were taken. That must come before the staging directories go, as only they tell which were.
func (s *Installer) recordSteps(l *ledger, c *change) error {
	parents := map[string]bool{}
	var notices []string
	for _, next := range c.Steps {
		if !next.wasTaken() {
			continue
		}
		next.taken = true
		if next.After == nil {
			delete(l.Paths, next.Path)
		} else {
			l.Paths[next.Path] = next.After
		}
		if next.Staged != "" || next.Remove {
			parents[path.Dir(next.Path)] = true
		}
		if next.Notice != "" {
			notices = append(notices, next.Notice)
		}
		if err := s.shareDirectory(l, next); err != nil {
			return err
		}
	}
	if err := syncDirs(parents); err != nil {
		return err
	}
	if c.Copies != "" {
		l.addNotice(c.keepCopies())
	}
	l.addNotice(strings.Join(notices, "\n"))
	c.Ready, c.Copies = false, ""
	err := s.save(l)
	c.Ready = err != nil
	return err
}

func (s *Installer) shareDirectory(l *ledger, taken *step) error {
	switch {
	case taken.Access != nil:
		return s.shareAccess(l, taken.Path, *taken.Access)
	case taken.Staged != "" && taken.After != nil && taken.After.IsDir:
		return s.shareAccess(l, taken.Path, taken.After.Left.access)
	}
	return nil
}
