//go:build linux

package install

import (
	"fmt"
	"os"
	"path"
)

// planRemoval adds the step for a path that the deployment no longer has.
func (p *planner) planRemoval(name string, held *record) error {
	found, err := look(name)
	if err != nil {
		return err
	}
	leave := &step{Path: name, found: found}
	removable := held.covers(found) && (held.Made || !held.IsDir)
	switch {
	case p.isStillNeeded(name, held):
	case held.Backup != nil && p.canRestore(name, held, found):
		leave.Restore = held.Backup
		return p.stage(leave)
	case held.Backup != nil:
		p.noteBackupStays(name, held.Backup)
		leave.Remove = removable
	case held.Before != nil && found.isDir():
		leave.Access = held.Before
	default:
		leave.Remove = removable
	}
	p.change.Steps = append(p.change.Steps, leave)
	return nil
}

func (p *planner) noteBackupStays(name string, b *backup) {
	where := "is kept as " + p.backupPath(b)
	if b.Was.isLink() {
		where = "was a link to " + b.Was.Target
	}
	p.note(fmt.Sprintf("what was at %s before the deployment cannot be put back; it %s", name, where))
}

// isStillNeeded reports whether another deployment shares a directory, and will tidy it up in its turn.
func (p *planner) isStillNeeded(name string, held *record) bool {
	for _, other := range p.live {
		if theirs := other.Paths[name]; theirs != nil && (theirs.Made || !held.Made && theirs.Before != nil) {
			return true
		}
	}
	return false
}

func (p *planner) canRestore(name string, held *record, found state) bool {
	if parent, _ := look(path.Dir(name)); !parent.isDir() {
		return false
	}
	if _, err := os.Stat(p.backupPath(held.Backup)); err != nil && held.Backup.Was.isFile() {
		return false
	}
	return !found.exists() || held.covers(found) && (!found.isDir() || p.checkEmptied(name, held) == nil)
}
