//go:build linux

package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
)

// planRemovals adds the steps for the paths that the deployment no longer has, and for strays, from the inside out.
func (p *planner) planRemovals(ctx context.Context) error {
	isWanted := func(name string) bool { return p.wanted[name] != nil }
	strays, err := p.findStrays(ctx, p.ledger, p.purged, isWanted, func(string) bool { return false })
	if err != nil {
		return err
	}
	names := slices.Collect(maps.Keys(strays))
	for name := range p.ledger.Paths {
		if !isWanted(name) && !strays[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		if err := p.planRemoval(name, strays[name]); err != nil {
			return failure("removing", name, err)
		}
	}
	return nil
}

func (p *planner) planRemoval(name string, isStray bool) error {
	found, err := look(name)
	if err != nil {
		return err
	}
	held := p.ledger.Paths[name]
	leave := &step{Path: name, found: found}
	removable := isStray || held.covers(found) && (held.Made || !held.IsDir)
	switch {
	case held == nil:
		leave.Remove = true
	case p.isStillNeeded(name, held):
	case held.Backup != nil && p.canRestore(name, held, found):
		leave.Restore, leave.guard = held.Backup, p.guardOf(name, held)
		return p.stage(leave)
	case held.Backup != nil:
		leave.Remove, leave.Notice = removable, p.backupStays(name, held.Backup)
	case held.Before != nil && found.isDir() && !isStray:
		leave.Access = held.Before
	default:
		leave.Remove = removable
	}
	if leave.Remove {
		leave.guard = p.guardOf(name, held)
		p.removed[name] = !found.isDir() || p.checkEmptied(name) == nil
	}
	p.change.Steps = append(p.change.Steps, leave)
	return nil
}

// guardOf takes held as nil for a path that no run has left.
func (p *planner) guardOf(name string, held *heldPath) *guard {
	g := &guard{}
	if held != nil {
		g.left, g.secret = held.Left, held.Secret
	}
	for _, other := range p.gone {
		theirs := other.Paths[name]
		g.secret = g.secret || theirs != nil && theirs.Secret
	}
	g.secret = g.secret || p.oneOffSecrets.holds(name)
	return g
}

func (p *planner) backupStays(name string, b *backup) string {
	where := "is kept as " + p.backupPath(b)
	if b.Was.isLink() {
		where = "was a link to " + printable(b.Was.Target)
	}
	return fmt.Sprintf("What was at %s before the deployment is not put back. It %s", printable(name), where)
}

// isStillNeeded reports whether another deployment shares a directory, and will tidy it up in its turn.
func (p *planner) isStillNeeded(name string, held *heldPath) bool {
	for _, other := range p.live {
		theirs := other.Paths[name]
		if theirs != nil && (theirs.Made || !held.Made && theirs.Before != nil) {
			return true
		}
	}
	return false
}

func (p *planner) canRestore(name string, held *heldPath, found state) bool {
	parent, _ := look(path.Dir(name)) // one that cannot be read is no directory
	if !parent.isDir() || isPurged(p.purged, name, false) {
		return false
	}
	_, err := os.Stat(p.backupPath(held.Backup))
	if err != nil && held.Backup.Was.isFile() {
		return false
	}
	if found.isDir() {
		return held.covers(found) && held.Made && p.checkEmptied(name) == nil
	}
	return !found.exists() || held.covers(found)
}
