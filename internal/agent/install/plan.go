//go:build linux

package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// goal is the absolute paths that a deployment is to have.
type goal struct {
	items []*item
	// onlyMissing leaves alone all that exists, whether or not it is among the items.
	onlyMissing bool
}

// planner works out the steps from what a ledger holds to what a manifest lists. It changes nothing.
type planner struct {
	*Store
	ledger *ledger
	// live has the other deployments that the node still has, and gone those that it no longer has.
	live, gone []*ledger
	resolver   resolver
	// wanted is by real path.
	wanted map[string]*item
	change *change
	note   func(string)
}

func (s *Store) plan(ctx context.Context, l *ledger, to goal, note func(string)) (*change, error) {
	p := &planner{Store: s, ledger: l, wanted: map[string]*item{}, change: &change{Token: rand.Text()}, note: note}
	for _, other := range s.sorted() {
		if other != l && s.isLive(other) {
			p.live = append(p.live, other)
		} else if other != l {
			p.gone = append(p.gone, other)
		}
	}
	p.resolver = resolver{known: map[string]place{}, isOurs: func(name string) bool {
		held := p.held(name)
		return held != nil && !held.IsDir && l.ID != ""
	}}
	for _, next := range to.items {
		if err := p.want(next); err != nil {
			return nil, fmt.Errorf("installing %s: %w", next.Path, err)
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(l.Paths))) {
		if p.wanted[name] == nil && !to.onlyMissing {
			if err := p.planRemoval(name, l.Paths[name]); err != nil {
				return nil, failure("removing", name, err)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.wanted)) {
		if to.onlyMissing {
			if found, _ := look(name); found.exists() {
				continue
			}
		}
		if err := p.planItem(ctx, name, p.wanted[name]); err != nil {
			return nil, failure("installing", p.wanted[name].Path, err)
		}
	}
	return p.change, nil
}

// want adds an item, and its parents, under their real paths.
func (p *planner) want(next *item) error {
	dir, base := next.Path, ""
	if next.Kind != wire.KindDirectory {
		dir, base = path.Dir(next.Path), path.Base(next.Path)
	}
	at, err := p.resolver.resolve(dir, 0)
	if err != nil {
		return err
	}
	for name := path.Join(at.path, base); name != "/"; name = path.Dir(name) {
		switch other := p.wanted[name]; {
		case other == nil:
			p.wanted[name] = next
		case other.Kind != wire.KindDirectory || next.Kind != wire.KindDirectory:
			return fmt.Errorf("it and %s both need %s", other.Path, name)
		case other.parent && !next.parent:
			p.wanted[name] = next
		default:
			return nil
		}
		entry := wire.FileEntry{Path: next.Path, Kind: wire.KindDirectory, Mode: defaultDirMode}
		next = &item{FileEntry: entry, access: ownAccess(defaultDirMode), parent: true}
	}
	return nil
}

// held returns the path's record in the run's ledger, or else a copy of one that a destroyed deployment has left.
func (p *planner) held(name string) *record {
	held := p.ledger.Paths[name]
	for _, other := range p.gone {
		if theirs := other.Paths[name]; held == nil && theirs != nil {
			held = new(*theirs)
			held.Takeovers++
		}
	}
	return held
}

func (p *planner) planItem(ctx context.Context, name string, next *item) error {
	held, isDir := p.held(name), next.Kind == wire.KindDirectory
	for _, other := range p.live {
		switch theirs := other.Paths[name]; {
		case theirs == nil:
		case !isDir || !theirs.IsDir:
			return fmt.Errorf("%q cannot install %s, as the deployment %q has installed it", p.ledger.Name, name, other.Name)
		case held == nil && (theirs.Made || !next.parent): // whichever leaves the directory last tidies it up
			held = theirs
		}
	}
	after := record{IsDir: isDir, Parent: next.parent, Secret: next.secret}
	var known state
	if held != nil {
		known, after.Backup, after.Takeovers = held.Left, held.Backup, held.Takeovers
	}
	found, err := observe(ctx, name, known)
	if err != nil {
		return err
	}
	if isDir && found.isDir() {
		p.planExistingDir(name, next, held, after, found)
		return nil
	}
	takenOver := held != nil && p.ledger.Paths[name] == nil && p.ledger.ID != ""
	if takenOver && found.exists() && !found.isDir() && !found.sameContent(known) { // written since its deployment went
		if held.Backup != nil {
			p.noteBackupStays(name, held.Backup)
		}
		held, after.Backup = nil, nil
	}
	after.Made, after.Left = isDir, next.state(cmp.Or(known.Key, rand.Text()))
	if held.covers(found) && found.same(after.Left) {
		after.Left = found
		p.keep(name, after)
		return nil
	}
	put := &step{Path: name, After: &after, item: next, found: found}
	switch {
	case found.Kind == kindOther:
		return fmt.Errorf("%s is a device, a socket or a pipe", name)
	case found.isDir():
		if err := p.checkEmptied(name, held); err != nil {
			return err
		}
	case !found.exists() || held.covers(found):
	case next.parent:
		return fmt.Errorf("%s is not a directory", name)
	case p.ledger.ID != "" && after.Backup == nil:
		after.Backup, put.NewBackup = &backup{Name: rand.Text(), Was: found}, true
	}
	return p.stage(put)
}

// keep records a path that is as it should be.
func (p *planner) keep(name string, after record) {
	if own := p.ledger.Paths[name]; own == nil || *own != after {
		p.change.Steps = append(p.change.Steps, &step{Path: name, After: &after})
	}
}

// stage adds a step that renames something into place, from the nearest directory that exists, and so from its filesystem.
func (p *planner) stage(put *step) error {
	parent, err := p.resolver.resolve(path.Dir(put.Path), 0)
	put.Staged = path.Join(parent.existing, p.change.stagingName(), fmt.Sprintf("%s-%d", p.change.Token, len(p.change.Steps)))
	p.change.Steps = append(p.change.Steps, put)
	return err
}
