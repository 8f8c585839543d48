//go:build linux

package install

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Run is one start of a run, as far as files and checks go.
type Run struct {
	// Config holds every input's value, secrets included.
	Config   wire.Config
	IsSecret func(input string) bool
	// Resumed is a run that goes on after a reboot. Its absolute paths stay as its script has left them.
	Resumed bool
	// Check is the config to run between runs, if there is one.
	Check  *wire.Config
	Client *web.Client
	// MakeDir returns an empty private directory, which the caller removes after the run.
	MakeDir func(inMemory bool) (string, error)
	// Note tells the user something in the run's output.
	Note func(string)
}

func (r Run) isDelete() bool { return r.Config.InputText(wire.InputAction) == wire.ActionDelete }

// Begin installs a run's files, and removes those that its deployment no longer has. It returns the directory of those
// with relative paths, if the config has files. End must follow, whatever the error.
func (s *Store) Begin(ctx context.Context, run Run) (filesDir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scan(ctx) // so that End can tell what this run has changed
	id, hasFiles := run.Config.Delivery.DeploymentID, run.Config.Extras().Files != ""
	hasLedger := s.ledgers[id] != nil || s.unreadable[s.ledgerPath(id)] != nil
	if !hasFiles && (id == "" || !hasLedger && run.Check == nil) {
		return "", nil
	}
	l, err := s.ledgerOf(id, run.Config.Name)
	if err != nil {
		return "", err
	}
	// A DELETE finds the files as they are, unless it is the first run that the deployment has.
	installs := !run.Resumed && (!run.isDelete() || !l.Created)
	l.Created, l.RunID, l.Check, l.differences = l.Created || !run.isDelete(), "", nil, nil
	if id != "" {
		if err := s.save(l); err != nil {
			return "", err
		}
	}
	from := &fetcher{client: run.Client, local: s.localContent()}
	var entries []wire.FileEntry
	if hasFiles {
		if entries, err = from.readManifest(ctx, run.Config); err != nil {
			return "", err
		}
	}
	if !installs {
		entries = slices.DeleteFunc(entries, isAbsolute)
	}
	items, err := run.items(ctx, entries)
	if err != nil {
		return "", err
	}
	var absolute, relative []*item
	for _, next := range items {
		if path.IsAbs(next.Path) {
			absolute = append(absolute, next)
		} else {
			relative = append(relative, next)
		}
	}
	provide := func() (err error) {
		if hasFiles {
			filesDir, err = run.provide(ctx, relative, from)
		}
		return err
	}
	if installs {
		err = s.apply(ctx, l, absolute, from, run.Note, provide)
	} else {
		err = provide()
	}
	if err == nil && id != "" && !run.isDelete() {
		s.cache(ctx, l, relative, filesDir, from)
	}
	return filesDir, err
}

// End notes how a run has left the machine. After a DELETE that succeeded, it removes the deployment's files.
func (s *Store) End(ctx context.Context, run Run, succeeded bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.pruneCache()
	id := run.Config.Delivery.DeploymentID
	l := s.ledgers[id]
	if id == "" {
		if l != nil && l.Change == nil {
			return s.forget(l)
		}
		return nil
	}
	var err error
	switch {
	case l == nil:
	case !succeeded:
		_ = s.save(l) // only what is cached has changed
	case run.isDelete():
		l.Cached = nil
		err = s.apply(ctx, l, nil, &fetcher{}, run.Note, func() error { return nil })
	default:
		err = s.watch(ctx, l, run)
	}
	if l != nil && succeeded && err == nil && len(l.Paths)+len(l.Cached) == 0 && l.Check == nil {
		err = s.forget(l)
	}
	return errors.Join(err, s.acceptChanges(ctx, run))
}

// watch takes how a deployment's files are now for how they should stay.
func (s *Store) watch(ctx context.Context, l *ledger, run Run) error {
	for name, held := range l.Paths {
		if found, err := snapshot(ctx, name, held.Left); err == nil { // else it should stay as it was installed
			held.Left, held.seen = found, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.RunID = run.Config.ID; run.Check != nil {
		l.Check = &Check{Config: *run.Check, Seconds: int64(wire.DefaultCheckInterval / time.Second)}
		if seconds := run.Config.Extras().CheckSeconds; seconds > 0 {
			l.Check.Seconds = min(seconds, maxCheckSeconds)
		}
		l.Check.due = time.Now().Add(l.Check.interval())
	}
	return s.save(l)
}

// acceptChanges takes what one deployment's run did to the files of others for intended: repairing it would undo
// that run, and no plan would ever be empty. A file that had drifted before stays drifted, as does one that a DELETE took.
func (s *Store) acceptChanges(ctx context.Context, run Run) error {
	var problems []error
	for _, l := range s.ledgers {
		if l.RunID == "" || l.RunID == run.Config.ID || l.differences == nil {
			continue
		}
		changed := false
		for name, held := range l.Paths {
			if held.Parent || l.differences[name] != "" {
				continue
			}
			found, err := snapshot(ctx, name, held.latest())
			if err == nil && !found.same(held.Left) && (found.exists() || !run.isDelete()) {
				held.Left, held.seen, changed = found, nil, true
			}
		}
		if changed {
			problems = append(problems, s.save(l))
		}
	}
	return errors.Join(problems...)
}
