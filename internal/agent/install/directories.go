//go:build linux

package install

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
)

// planExistingDir adds the step for a directory that is wanted, and is there already.
func (p *planner) planExistingDir(name string, next *item, held *record, after record, found state) {
	if next.parent && held == nil {
		return
	}
	if after.Left = found; held != nil && held.IsDir {
		after.Made, after.Before = held.Made, held.Before
	}
	wanted := &after.Left.access
	sharer := slices.IndexFunc(p.live, func(l *ledger) bool { return l.Paths[name] != nil && !l.Paths[name].Parent })
	switch {
	case p.ledger.ID == "": // a one-off run changes only what it asks for
	case sharer >= 0: // one deployment's defaults must not undo what another has asked for, but they do undo drift
		if other := p.live[sharer]; other.RunID != "" && other.Paths[name].Left.isDir() {
			*wanted = other.Paths[name].Left.access
		}
	case after.Made && !next.parent:
		*wanted = next.access
	case after.Before != nil:
		*wanted = *after.Before
	}
	if *wanted = next.over(*wanted); !after.Made && next.asksForAccess() {
		after.Before = cmp.Or(after.Before, &found.access)
	} else if !after.Made {
		after.Before, after.Parent = nil, true
	}
	if *wanted == found.access {
		p.keep(name, after)
		return
	}
	if !after.Made && next.asksForAccess() {
		p.note(fmt.Sprintf("changing the existing directory %s: %s", name, describe(found, after.Left)))
	}
	p.change.Steps = append(p.change.Steps, &step{Path: name, After: &after, Access: wanted})
}

// checkEmptied refuses to replace a directory unless it is ours, and the run's removals leave nothing in it.
func (p *planner) checkEmptied(name string, held *record) error {
	if held == nil || held.IsDir && !held.Made {
		return errors.New("a directory is in its place")
	}
	names, err := listDir(name)
	for _, base := range names {
		inside := path.Join(name, base)
		own := p.ledger.Paths[inside]
		found, err := look(inside)
		if err != nil || !own.covers(found) || own.Backup != nil || found.isDir() && p.checkEmptied(inside, own) != nil {
			return fmt.Errorf("a directory is in its place, and holds %s, which is not the deployment's to remove", inside)
		}
	}
	return err
}
