//go:build linux

package install

import (
	"context"
	"os"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Run is what the Installer needs to know of a run.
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
	// Poll reads the node's document anew.
	Poll func(context.Context) (Outlook, error)
	// Note tells the user something in the run's output. Notice also makes it a warning of the apply.
	Note, Notice func(string)
}

// Outlook is what a node's document says of its deployments.
type Outlook struct {
	// Deployments has their ids, or is nil if the document does not say.
	Deployments []string
	// Pending has the runs that have yet to start.
	Pending []wire.Config
}

func (r Run) deploymentID() string { return r.Config.Delivery.DeploymentID }
func (r Run) isOneOff() bool       { return r.deploymentID() == "" }
func (r Run) hasFiles() bool       { return r.Config.Extras().Files != "" }
func (r Run) isCreate() bool       { return r.Config.InputText(wire.InputAction) == wire.ActionCreate }
func (r Run) isDelete() bool       { return r.Config.InputText(wire.InputAction) == wire.ActionDelete }

// Begin installs a run's files, and removes those that its deployment no longer has. It returns the directory of those
// with relative paths, if the config has files. End must follow, whatever the error.
func (s *Installer) Begin(ctx context.Context, run Run) (filesDir string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owed, s.relative = nil, nil
	s.beforeRun(ctx, run)
	if !s.needsLedger(run) {
		return "", nil
	}
	if run.isDelete() {
		s.setAsideIfDamaged(run.deploymentID(), run.Notice)
	}
	l, err := s.ledgerOf(run.deploymentID(), run.Config.Name)
	if err != nil {
		return "", err
	}
	defer l.tell(run.Notice)
	isNew := run.isCreate() || !l.Created
	l.startRun(run)
	if !run.isOneOff() {
		if err := s.save(l); err != nil {
			return "", err
		}
	}
	from := &fetcher{client: run.Client, local: s.localContent()}
	manifest := &wire.Manifest{}
	if run.hasFiles() {
		manifest, err = from.readManifest(ctx, run.Config)
		if err != nil {
			return "", err
		}
	}
	absolute, relative := splitEntries(manifest.Entries)
	s.relative = relative
	if !run.Resumed && !run.isDelete() && !run.isOneOff() {
		if err := s.agreeWithOthers(ctx, l, run, absolute, isNew); err != nil {
			return "", err
		}
	}
	provided, err := run.items(ctx, relative, from)
	if err == nil && run.hasFiles() { // first, as a failure here must replace nothing either
		filesDir, err = run.provide(ctx, provided, from)
	}
	if err == nil && !run.Resumed {
		err = s.installAbsolute(ctx, l, run, absolute, from)
	}
	if err != nil {
		return filesDir, err
	}
	if !run.isDelete() {
		s.owed = s.owedCommands(l, *manifest)
	}
	if !run.isOneOff() && !run.isDelete() {
		l.installed = true
		s.cache(ctx, l, provided, filesDir, from, run.checkNeedsFiles())
	}
	return filesDir, nil
}

func (s *Installer) needsLedger(run Run) bool {
	if run.hasFiles() || run.isOneOff() {
		return run.hasFiles()
	}
	id := run.deploymentID()
	if run.Check != nil || s.ledgers[id] != nil || s.unreadable[s.ledgerPath(id)] != nil {
		return true
	}
	mayBeReplaced := func(other *ledger) bool { return other.Name == run.Config.Name && (run.isCreate() || !s.isLive(other)) }
	return !run.isDelete() && slices.ContainsFunc(s.sorted(), mayBeReplaced)
}

func splitEntries(entries []wire.FileEntry) (absolute, relative []wire.FileEntry) {
	for _, entry := range entries {
		if isAbsolute(entry) {
			absolute = append(absolute, entry)
		} else {
			relative = append(relative, entry)
		}
	}
	return absolute, relative
}

func (s *Installer) installAbsolute(ctx context.Context, l *ledger, run Run, entries []wire.FileEntry, from *fetcher) error {
	if run.isDelete() && l.Created {
		s.installMissing(ctx, l, run, entries, from)
		return nil
	}
	items, err := run.items(ctx, entries, from)
	if err != nil {
		return err
	}
	to := goal{items: items}
	if !run.isDelete() {
		to.purged, err = s.purgedDirs(entries)
		if err != nil {
			return err
		}
	}
	l.Purged = to.purged
	return s.apply(ctx, l, to, from, run)
}

// installMissing gives a DELETE the files that a failed run did not install, or that were removed since. The rest stay
// as they are. It cannot fail the run, or whatever made a CREATE fail would also stop the destroy.
func (s *Installer) installMissing(ctx context.Context, l *ledger, run Run, entries []wire.FileEntry, from *fetcher) {
	missing := slices.DeleteFunc(entries, func(entry wire.FileEntry) bool {
		_, err := os.Lstat(entry.Path)
		return err == nil
	})
	items, err := run.items(ctx, missing, from)
	if err == nil {
		err = s.apply(ctx, l, goal{items: items, onlyMissing: true}, from, run)
	}
	if err != nil {
		run.Note("the DELETE goes on without the files that are missing: " + err.Error())
	}
}
