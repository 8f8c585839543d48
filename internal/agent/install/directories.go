//go:build linux

package install

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// planExistingDir adds the step for a directory that is wanted, and is there already.
func (p *planner) planExistingDir(name string, next *item, held *heldPath, after heldPath, found state) {
	p.dirAccess[name] = found.access
	if next.parent && held == nil {
		return
	}
	if held != nil && held.IsDir {
		after.Made, after.Before = held.Made, held.Before
	}
	wanted := found.access
	sharer := slices.IndexFunc(p.live, func(l *ledger) bool { return l.Paths[name] != nil && !l.Paths[name].Parent })
	switch {
	case p.ledger.ID == "": // a one-off run changes only what it asks for
	case sharer >= 0: // one deployment's defaults must not undo what another has asked for, but they do undo drift
		other := p.live[sharer]
		if other.RunID != "" && other.Paths[name].Left.isDir() {
			wanted = other.Paths[name].Left.access
		}
	case after.Made && !next.parent:
		wanted = next.access
	case after.Made && isTrusted(found.UID) && !isTrusted(next.access.UID): // it was made before its files had this owner
		wanted.UID, wanted.GID = next.access.UID, next.access.GID
	case after.Before != nil:
		wanted = *after.Before
	}
	wanted = next.over(wanted)
	after.Left = state{Kind: wire.KindDirectory, access: wanted}
	p.dirAccess[name] = wanted
	switch {
	case after.Made:
		p.change.installed[name] = wire.KindDirectory
	case next.asksForAccess():
		after.Before = cmp.Or(after.Before, &found.access)
	default:
		after.Before, after.Parent = nil, true
	}
	if wanted == found.access {
		p.keep(name, after)
		return
	}
	if !after.Made && next.asksForAccess() {
		p.note(fmt.Sprintf("changing the existing directory %s: %s", name, describe(found, after.Left)))
	}
	p.change.Steps = append(p.change.Steps, &step{Path: name, After: &after, Access: &wanted})
}

// parentAccess returns that of a missing parent. Inside the directory of one of its files' owners, it is that owner's.
func (p *planner) parentAccess(name string, parent *item) access {
	around, known := p.dirAccess[path.Dir(name)]
	if !known {
		found, _ := look(path.Dir(name)) // one that cannot be read is nobody's
		around = found.access
	}
	for _, owner := range parent.forOwners {
		if owner.uid != around.UID || isTrusted(owner.uid) {
			continue
		}
		if owner.hasOwnGroup {
			return access{Mode: defaultDirMode, UID: owner.uid, GID: owner.gid}
		}
		return access{Mode: defaultDirMode, UID: owner.uid, GID: around.GID}
	}
	return ownAccess(defaultDirMode)
}

// checkEmptied refuses to replace a directory unless the run's removals leave nothing in it.
func (p *planner) checkEmptied(name string) error {
	names, err := listDir(name)
	for _, base := range names {
		inside := path.Join(name, base)
		if !p.removed[inside] {
			return fmt.Errorf("a directory is in its place, and holds %s, which is not the deployment's to remove", inside)
		}
	}
	return err
}
