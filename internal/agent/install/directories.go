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
	switch shared := slices.ContainsFunc(p.live, func(l *ledger) bool { return l.Paths[name] != nil && !l.Paths[name].Parent }); {
	case shared: // one deployment's defaults must not undo what another has asked for
	case after.Made && !next.parent && p.ledger.ID != "":
		*wanted = next.access
	case after.Before != nil && p.ledger.ID != "":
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
