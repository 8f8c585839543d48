//go:build linux

package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// goal is the absolute paths that a deployment is to have.
type goal struct {
	items  []*item
	purged []*purgedDir
	// onlyMissing leaves alone all that exists, whether or not it is among the items.
	onlyMissing bool
}

// planner works out the steps from what a ledger holds to what a manifest lists. It changes nothing.
type planner struct {
	*Installer
	goal
	ledger *ledger
	// live has the other deployments that the node still has, and gone those that it no longer has.
	live, gone []*ledger
	resolver   *resolver
	// wanted is by real path.
	wanted map[string]*item
	// removed has the paths that the steps so far leave free.
	removed map[string]bool
	// dirAccess has how the steps so far leave each directory.
	dirAccess     map[string]access
	oneOffSecrets oneOffSecrets
	change        *change
	note          func(string)
}

func (s *Installer) plan(ctx context.Context, l *ledger, to goal, note func(string)) (*change, error) {
	p := &planner{
		Installer: s, goal: to, ledger: l, note: note, oneOffSecrets: s.readOneOffSecrets(),
		wanted: map[string]*item{}, removed: map[string]bool{}, dirAccess: map[string]access{},
		change: &change{Token: rand.Text(), installed: map[string]wire.FileKind{}},
	}
	for _, other := range s.sorted() {
		if other != l && s.isLive(other) {
			p.live = append(p.live, other)
		} else if other != l {
			p.gone = append(p.gone, other)
		}
	}
	entries := make([]wire.FileEntry, len(to.items))
	for i, next := range to.items {
		entries[i] = next.FileEntry
	}
	p.resolver = s.resolverFor(l.ID, entries)
	if err := p.checkPurgedAreNoLinks(); err != nil {
		return nil, err
	}
	for _, next := range to.items {
		if err := p.want(next); err != nil {
			return nil, fmt.Errorf("installing %s: %w", next.Path, err)
		}
	}
	if !to.onlyMissing {
		if err := p.planRemovals(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.wanted)) {
		if to.onlyMissing && isThere(name) {
			continue
		}
		if err := p.planItem(ctx, name, p.wanted[name]); err != nil {
			return nil, failure("installing", p.wanted[name].Path, err)
		}
	}
	p.order()
	return p.change, nil
}

func isThere(name string) bool {
	found, _ := look(name) // what cannot be read counts as missing
	return found.exists()
}

func (p *planner) checkPurgedAreNoLinks() error {
	for _, dir := range p.purged {
		found, _ := look(dir.Path) // installing it says why it cannot be read
		if found.isLink() && !p.resolver.replaces(dir.Path) {
			return fmt.Errorf("%s is a link, which purge does not follow; remove it, or use the path that it leads to", dir.Path)
		}
	}
	return nil
}

// order puts the links after the files, and the removals last unless they are in the way. A link such as "current"
// then never leads to a release that is not complete.
func (p *planner) order() {
	const inTheWay, files, links, removals = 0, 1, 2, 3
	replacedDirs := map[string]bool{}
	for _, next := range p.change.Steps {
		if next.changesKind() && next.found.isDir() {
			replacedDirs[next.Path] = true
		}
	}
	turns := make(map[*step]int, len(p.change.Steps))
	for _, next := range p.change.Steps {
		switch {
		case next.After == nil && isWithin(path.Dir(next.Path), replacedDirs):
			turns[next] = inTheWay
		case next.After == nil:
			turns[next] = removals
		case next.After.Left.isLink():
			turns[next] = links
		default:
			turns[next] = files
		}
	}
	slices.SortStableFunc(p.change.Steps, func(a, b *step) int { return turns[a] - turns[b] })
}

// want adds an item, and its parents, under their real paths.
func (p *planner) want(next *item) error {
	name, err := p.resolver.realPath(next.FileEntry)
	if err != nil {
		return err
	}
	for ; name != "/"; name = path.Dir(name) {
		other := p.wanted[name]
		switch {
		case other == nil:
			p.wanted[name] = next
		case other.Kind != wire.KindDirectory || next.Kind != wire.KindDirectory:
			return fmt.Errorf("it and %s both need %s", other.Path, name)
		case other.parent && !next.parent:
			p.wanted[name] = next
		case other.parent && len(next.forOwners) > 0:
			other.addOwners(next.forOwners)
		default:
			return nil
		}
		next = next.newParent()
	}
	return nil
}

// held returns the path as the run's ledger has it, or else as a destroyed deployment has left it, with that one's ledger.
func (p *planner) held(name string) (held *heldPath, leftBy *ledger) {
	if p.ledger.Paths[name] != nil {
		return p.ledger.Paths[name], nil
	}
	for _, other := range p.gone {
		if other.Paths[name] != nil {
			held = new(*other.Paths[name])
			held.Takeovers++
			return held, other
		}
	}
	return nil, nil
}

func (p *planner) planItem(ctx context.Context, name string, next *item) error {
	held, leftBy := p.held(name)
	isDir := next.Kind == wire.KindDirectory
	for _, other := range p.live {
		theirs := other.Paths[name]
		switch {
		case theirs == nil:
		case !isDir || !theirs.IsDir:
			return clashError(p.ledger, name, other)
		case held == nil && (theirs.Made || !next.parent): // whichever leaves the directory last tidies it up
			held = theirs
		}
	}
	after := heldPath{IsDir: isDir, Parent: next.parent, Secret: next.secret, SecretPlaces: next.secretPlaces}
	var known state
	if held != nil {
		known, after.Backup, after.Takeovers = held.Left, held.Backup, held.Takeovers
	}
	found, err := observe(ctx, name, known)
	if err != nil {
		return err
	}
	if next.parent {
		next.access = p.parentAccess(name, next)
	}
	if isDir && found.isDir() {
		p.planExistingDir(name, next, held, after, found)
		return nil
	}
	p.change.installed[name] = next.Kind
	if isDir {
		p.dirAccess[name] = next.access
	}
	after.Made, after.Left = isDir, next.state(cmp.Or(known.Key, rand.Text()))
	if held.covers(found) && found.same(after.Left) && found.isAsLeft(known) {
		after.Left = found
		p.keep(name, after)
		return nil
	}
	put := &step{Path: name, After: &after, item: next, found: found}
	if err := p.planReplacing(put, held, leftBy); err != nil {
		return err
	}
	return p.stage(put)
}

// planReplacing decides what becomes of whatever is at a step's path.
func (p *planner) planReplacing(put *step, held *heldPath, leftBy *ledger) error {
	name, found := put.Path, put.found
	purged := isPurged(p.purged, name, found.isDir())
	// Only what follows a run that succeeded is known to be somebody else's work, and not that run's own.
	rewritten := leftBy != nil && leftBy.RunID != "" && !held.Secret && !found.isAsLeft(held.Left)
	holdsSecret := p.oneOffSecrets.holds(name)
	switch {
	case !found.exists():
	case found.Kind == kindOther:
		return fmt.Errorf("%s is a device, a socket or a pipe", name)
	case found.isDir() && !purged && (held == nil || held.IsDir && !held.Made):
		return errors.New("a directory is in its place")
	case found.isDir():
		return p.checkEmptied(name)
	case put.item.parent && !held.covers(found) && !purged:
		return fmt.Errorf("%s is not a directory", name)
	case holdsSecret:
	case rewritten && p.ledger.ID != "" && !purged:
		if held.Backup != nil {
			put.Notice = p.backupStays(name, held.Backup) + "\n"
		}
		put.takeBackup()
		put.Notice += fmt.Sprintf("%s had changed since %q left it, and is put back when this deployment removes it. Until then it is kept as %s",
			printable(name), leftBy.Name, p.backupPath(put.After.Backup))
	case held != nil || purged:
		put.guard = p.guardOf(name, held)
	case p.ledger.ID != "" && !put.item.isSecretAt(name, found):
		put.takeBackup()
	}
	return nil
}

func (s *step) takeBackup() {
	s.After.Backup, s.NewBackup = &backup{Name: rand.Text(), Was: s.found}, true
}

// keep records a path that is as it should be.
func (p *planner) keep(name string, after heldPath) {
	own := p.ledger.Paths[name]
	if own == nil || *own != after {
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
