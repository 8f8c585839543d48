//go:build linux

package install

import (
	"context"
	"os"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Run is what the Store needs to know of a run.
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
	if run.isDelete() {
		s.setAsideIfDamaged(id, run.Note)
	}
	l, err := s.ledgerOf(id, run.Config.Name)
	if err != nil {
		return "", err
	}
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
	var absolute []wire.FileEntry
	l.relative = nil
	for _, entry := range entries {
		if isAbsolute(entry) {
			absolute = append(absolute, entry)
		} else {
			l.relative = append(l.relative, entry)
		}
	}
	relative, err := run.items(ctx, l.relative)
	if err == nil && hasFiles { // first, as a failure here must replace nothing either
		filesDir, err = run.provide(ctx, relative, from)
	}
	switch {
	case err != nil, run.Resumed:
	case run.isDelete() && l.Created:
		s.installMissing(ctx, l, run, absolute, from)
	default:
		err = s.install(ctx, l, run, absolute, from, false)
	}
	if err == nil && id != "" && !run.isDelete() {
		s.cache(ctx, l, relative, filesDir, from, run.checkNeedsFiles())
	}
	return filesDir, err
}

func (s *Store) install(ctx context.Context, l *ledger, run Run, entries []wire.FileEntry, from *fetcher, onlyMissing bool) error {
	items, err := run.items(ctx, entries)
	if err != nil {
		return err
	}
	return s.apply(ctx, l, goal{items, onlyMissing}, from, run.Note)
}

// installMissing gives a DELETE the files that a failed run did not install, or that were removed since. The rest stay
// as they are. It cannot fail the run, or whatever made a CREATE fail would also stop the destroy.
func (s *Store) installMissing(ctx context.Context, l *ledger, run Run, entries []wire.FileEntry, from *fetcher) {
	missing := slices.DeleteFunc(entries, func(entry wire.FileEntry) bool {
		_, err := os.Lstat(entry.Path)
		return err == nil
	})
	if err := s.install(ctx, l, run, missing, from, true); err != nil {
		run.Note("the DELETE goes on without the files that are missing: " + err.Error())
	}
}
