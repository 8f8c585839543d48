//go:build linux

package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Terraform starts the runs of one apply a moment apart, so a run may have to wait to learn of another. Tests shorten these.
var (
	// takeWait is how long a run that needs another deployment's path waits for that one to get a run, or to go.
	takeWait = 15 * time.Second
	// giveWait is how long a run that has lost an entry waits for another that has gained it.
	giveWait = 5 * time.Second
	waitPoll = 500 * time.Millisecond
)

// agreeWithOthers moves paths between ledgers, so that a run holds what it is to replace, and not what another is to
// have. It changes nothing but ledgers, so a file stays in place until its new deployment replaces it.
func (s *Installer) agreeWithOthers(ctx context.Context, l *ledger, run Run, entries []wire.FileEntry, isNew bool) error {
	needed := claimsOf(entries, s.resolverFor(l.ID, entries))
	if err := s.obtain(ctx, l, run, needed, isNew); err != nil {
		return err
	}
	deadline := time.Now().Add(giveWait)
	for {
		if err := s.giveAway(ctx, l, run, needed); err != nil {
			return err
		}
		if isNew || s.deployments == nil || !l.hasLostAnEntry(needed) || !time.Now().Before(deadline) {
			return nil
		}
		pace.Sleep(ctx, waitPoll)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// hasLostAnEntry leaves out a file that has only left a shipped directory, as some do in every release.
func (l *ledger) hasLostAnEntry(needed claims) bool {
	trees := map[string]bool{}
	for name, need := range needed {
		if need == claimsDirectory {
			trees[name] = true
		}
	}
	for name, held := range l.Paths {
		if !held.IsDir && needed[name] == unclaimed && !isWithin(name, trees) {
			return true
		}
	}
	return false
}

// obtain gets the paths that the claims need from the ledgers that have them, or says who keeps one.
func (s *Installer) obtain(ctx context.Context, l *ledger, run Run, needed claims, isNew bool) error {
	deadline := time.Now().Add(takeWait)
	var next map[string]nextRun
	for polls := 0; ; polls++ {
		if err := s.inherit(l, run, needed, isNew); err != nil {
			return err
		}
		for name, held := range l.Paths {
			held.Dropped = needed[name] == unclaimed
		}
		if polls > 0 {
			if err := s.takeDropped(l, s.clashesOf(l, needed), next); err != nil {
				return err
			}
		}
		clashes := s.clashesOf(l, needed)
		l.Wanted = slices.Sorted(maps.Keys(clashes))
		timeIsUp := ctx.Err() != nil || polls > 0 && time.Now().After(deadline)
		for _, name := range l.Wanted {
			_, keepsIt := next[clashes[name].ID]
			if keepsIt || timeIsUp {
				return clashError(l, name, clashes[name])
			}
		}
		awaitsPredecessor := isNew && s.hasNamesake(l) && !timeIsUp
		if len(clashes) == 0 && !awaitsPredecessor {
			return nil
		}
		if polls > 0 {
			pace.Sleep(ctx, waitPoll)
		}
		next = s.lookAhead(ctx, run)
	}
}

// hasNamesake finds a live ledger with the same name. Names are unique on a node, so either the document lags behind a
// replacement, or that deployment has been renamed since its last run.
func (s *Installer) hasNamesake(l *ledger) bool {
	isNamesake := func(other *ledger) bool {
		return other != l && other.Name == l.Name && len(other.Paths) > 0 && s.isLive(other)
	}
	return s.deployments != nil && slices.ContainsFunc(s.sorted(), isNamesake)
}

func clashError(l *ledger, name string, holder *ledger) error {
	if l.ID == "" {
		return fmt.Errorf("%q cannot install %s, as the deployment %q has installed it", l.Name, name, holder.Name)
	}
	return fmt.Errorf("%q cannot install %s, as the deployment %q has installed it. Only one of them may list it. "+
		"If it is moving, apply again once %[3]q has run without it", l.Name, name, holder.Name)
}

// clashesOf returns the live deployments that are in the way of the claims, by path.
func (s *Installer) clashesOf(l *ledger, needed claims) map[string]*ledger {
	clashes := map[string]*ledger{}
	for _, other := range s.sorted() {
		if other == l || !s.isLive(other) {
			continue
		}
		for name, theirs := range other.Paths {
			if needed.clashes(name, theirs) {
				clashes[name] = other
			}
		}
	}
	return clashes
}

// takeDropped takes the paths that their holder's pending run does not list or, with none pending, its failed run did not.
func (s *Installer) takeDropped(l *ledger, clashes map[string]*ledger, next map[string]nextRun) error {
	for _, other := range s.sorted() {
		coming, hasRun := next[other.ID]
		free := map[string]bool{}
		for name, holder := range clashes {
			if holder != other {
				continue
			}
			free[name] = other.Paths[name].Dropped
			if hasRun {
				free[name] = coming.claims[name] == unclaimed
			}
		}
		if err := s.transfer(other, l, other.pathsWithin(free)); err != nil {
			return err
		}
	}
	return nil
}

// giveAway hands the files that a deployment no longer needs to those that do, so that they are not removed in between.
func (s *Installer) giveAway(ctx context.Context, l *ledger, run Run, needed claims) error {
	var dropped []string
	for name, held := range l.Paths {
		if !held.IsDir && needed[name] == unclaimed {
			dropped = append(dropped, name)
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	next := s.lookAhead(ctx, run)
	// A deployment whose CREATE failed is destroyed with no DELETE, so a destroy of both would leave the file for good.
	mayReceive := func(other *ledger) bool { return other != l && s.isLive(other) && (!run.isDelete() || !other.Creating) }
	for _, other := range s.sorted() {
		_, hasRun := next[other.ID]
		if hasRun || len(other.Wanted) == 0 || !mayReceive(other) {
			continue
		}
		wanted := claims{}
		for _, name := range other.Wanted {
			wanted[name] = claimsFile
		}
		if err := s.give(l, other.ID, nextRun{name: other.Name, claims: wanted}, dropped); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(next)) {
		if err := s.give(l, id, next[id], dropped); err != nil {
			return err
		}
	}
	return nil
}

func (s *Installer) give(l *ledger, id string, to nextRun, dropped []string) error {
	var moving []string
	for _, name := range dropped {
		if l.Paths[name] != nil && to.claims[name] == claimsFile {
			moving = append(moving, name)
		}
	}
	if len(moving) == 0 {
		return nil
	}
	receiver, err := s.ledgerOf(id, to.name)
	if err != nil {
		return nil // its own run reports that
	}
	return s.transfer(l, receiver, moving)
}

// inherit takes over the files of the deployments that the run's own replaces. The run then removes those that it does not list.
func (s *Installer) inherit(l *ledger, run Run, needed claims, isNew bool) error {
	for _, other := range s.sorted() {
		if other == l {
			continue
		}
		isLeftover := slices.Contains(run.Config.Delivery.Leftovers, other.ID)
		if s.isLive(other) && !isLeftover {
			continue
		}
		sharedFiles, sharesTree := overlap(other, needed)
		inherited := slices.Collect(maps.Keys(other.Paths))
		switch {
		case s.isLive(other) && len(sharedFiles) == 0:
			continue
		case s.isLive(other):
			other.TakenBy = l.Name
		case isNew && other.Name == l.Name:
		case other.Creating && (len(sharedFiles) > 0 || sharesTree):
		case isNew && len(sharedFiles) > 0: // renamed as well as replaced. What lies outside the trees that both fill may be meant to stay.
			inherited = other.pathsWithin(needed.treesAround(sharedFiles))
		default:
			continue
		}
		if len(inherited) == len(other.Paths) {
			l.Notices, other.Notices = append(l.Notices, other.Notices...), nil
			other.Check, other.Purged = nil, nil
		}
		if err := s.transfer(other, l, inherited); err != nil {
			return err
		}
	}
	return nil
}

// overlap returns a ledger's paths that the claims need for themselves, and reports whether it has any in a directory that they ship.
func overlap(other *ledger, needed claims) (sharedFiles []string, sharesTree bool) {
	for name, theirs := range other.Paths {
		if needed.clashes(name, theirs) {
			sharedFiles = append(sharedFiles, name)
		}
		sharesTree = sharesTree || needed[path.Dir(name)] == claimsDirectory
	}
	return sharedFiles, sharesTree
}

// pathsWithin returns the ledger's paths that are among the tops, or below one.
func (l *ledger) pathsWithin(tops map[string]bool) (within []string) {
	if len(tops) == 0 {
		return nil
	}
	for name := range l.Paths {
		if isWithin(name, tops) {
			within = append(within, name)
		}
	}
	return within
}

// transfer moves paths from one ledger to another. The receiver is saved first, so that a crash loses none.
func (s *Installer) transfer(from, to *ledger, names []string) error {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		moved := *from.Paths[name]
		moved.Takeovers++
		moved.Dropped = false
		own := to.Paths[name]
		if own == nil || moved.Made && !own.Made {
			to.Paths[name] = &moved
		}
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) { // whichever leaves a directory last tidies it up
			parent := from.Paths[dir]
			if parent != nil && parent.Made && to.Paths[dir] == nil {
				to.Paths[dir] = &heldPath{IsDir: true, Left: parent.Left, Parent: true, Made: true, Backup: parent.Backup, Takeovers: parent.Takeovers}
			}
		}
	}
	for _, name := range names {
		delete(from.Paths, name)
	}
	staysBehind := func(name string) bool { return from.Paths[name] != nil }
	to.addChanged(slices.DeleteFunc(slices.Clone(from.Changed), staysBehind))
	if len(from.Paths) == 0 {
		to.Paid = append(to.Paid, from.Paid...)
	}
	if err := s.save(to); err != nil {
		return err
	}
	if len(from.Paths) == 0 && !s.isLive(from) {
		return s.forget(from)
	}
	return s.save(from)
}

// releaseTakenOver drops from other ledgers the paths that a ledger has taken over.
func (s *Installer) releaseTakenOver(l *ledger) error {
	var problems []error
	for _, other := range s.ledgers {
		before := len(other.Paths)
		for name, theirs := range other.Paths {
			own := l.Paths[name]
			if own == nil || own.Takeovers <= theirs.Takeovers {
				continue
			}
			isShared := own.IsDir && theirs.IsDir && s.isLive(other)
			if !isShared {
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
