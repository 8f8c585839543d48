//go:build linux

package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// change takes a deployment's files from one run's to the next's. All that can fail for want of content or space is done
// first, in private staging directories. Then the steps are taken, each of which is a rename or as small.
type change struct {
	// Token is in the name of all that the change stages.
	Token string  `json:"token"`
	Steps []*step `json:"steps"`
	// Ready is set once all is staged and backed up, from when on any step may have been taken.
	Ready bool `json:"ready,omitempty"`
	// Copies is the directory for the change's copies, until those are known to be kept.
	Copies string `json:"copies,omitempty"`

	// installed has the kind of each path that is the deployment's own making, whether or not a step changes it.
	installed map[string]wire.FileKind
}

// step is what happens to one path. One with none of Staged, Access and Remove changes only the ledger.
type step struct {
	Path string `json:"path"`
	// After is how the ledger has the path once the step is taken. Nil drops it.
	After *heldPath `json:"after,omitempty"`
	// Staged is renamed to Path, so whether it is still there tells whether the step was taken.
	Staged string `json:"staged,omitempty"`
	// Access is set on a directory that stays.
	Access *access `json:"access,omitempty"`
	Remove bool    `json:"remove,omitempty"`
	// NewBackup says that After's backup is this step's to take. Restore is a backup that Staged is made from.
	NewBackup bool    `json:"new_backup,omitempty"`
	Restore   *backup `json:"restore,omitempty"`
	// Copied says that what is at Path is among the change's copies.
	Copied bool `json:"copied,omitempty"`
	// Notice is for the user, once the step is taken.
	Notice string `json:"notice,omitempty"`

	item  *item
	found state
	// guard is set if the step destroys what is at Path. checked is what was there when the copies were chosen.
	guard   *guard
	checked state
	taken   bool
}

func (c *change) stagingName() string { return ".heat-agent-" + c.Token }

func (c *change) stagingDirs() map[string]bool {
	dirs := map[string]bool{}
	for _, next := range c.Steps {
		if next.Staged != "" {
			dirs[path.Dir(next.Staged)] = true
		}
	}
	return dirs
}

// apply brings a deployment's files to a goal.
func (s *Installer) apply(ctx context.Context, l *ledger, to goal, from *fetcher, run Run) error {
	c, err := s.plan(ctx, l, to, run.Note)
	if err != nil {
		return err
	}
	if len(c.Steps) == 0 {
		return s.label(ctx, c, run.Notice)
	}
	if err := c.checkObstacles(); err != nil {
		return err
	}
	l.Change = c
	err = s.prepare(ctx, l, from, run)
	if err == nil {
		err = c.take()
	}
	return errors.Join(err, s.settle(l))
}

// prepare does all of a ledger's change but its steps.
func (s *Installer) prepare(ctx context.Context, l *ledger, from *fetcher, run Run) (err error) {
	c := l.Change
	c.Copies, err = s.newCopiesDir(c.Token)
	if err != nil {
		return err
	}
	if err := s.save(l); err != nil {
		return err
	}
	if err := s.stage(ctx, c, from, run.Notice); err != nil {
		return err
	}
	if err := s.takeCopies(ctx, c); err != nil {
		return err
	}
	changed := c.changedPaths(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	l.addChanged(changed) // before the first step, so that no crash loses an on_change
	c.Ready = true
	err = s.save(l)
	if err == nil {
		err = c.checkNothingIsLost()
	}
	c.Ready = err == nil
	return err
}

// checkNothingIsLost refuses to destroy what has appeared or changed at the last moment, since there is no copy of it.
func (c *change) checkNothingIsLost() error {
	for _, next := range c.Steps {
		if next.Staged != "" && !next.found.exists() && isThere(next.Path) {
			return fmt.Errorf("%s appeared while the agent was fetching the files, so nothing was replaced; apply again", next.Path)
		}
		if next.checked.isFile() && !next.Copied && !next.guard.secret && !next.isUnchanged() {
			return fmt.Errorf("%s changed just as the agent was about to replace or remove it, so nothing was; apply again", next.Path)
		}
	}
	return nil
}

// isUnchanged leaves out the ctime, which a new label or hard link changes too.
func (s *step) isUnchanged() bool {
	found, _ := look(s.Path) // one that cannot be read counts as changed
	found.Changed = s.checked.Changed
	return found.stamp == s.checked.stamp
}

// take cannot be cancelled: it is quick, and half of it would serve nobody.
func (c *change) take() error {
	for _, next := range c.Steps {
		beforeStep()
		if err := next.take(); err != nil {
			return next.failure(err)
		}
		next.taken = true
	}
	time.Sleep(clockTick) // so that a write by the script changes the file's times
	return nil
}

// beforeStep lets a test end the agent between two steps.
var beforeStep = func() {}

func (s *step) failure(err error) error {
	switch {
	case s.Restore != nil:
		return failure("putting back", s.Path, err)
	case s.After == nil:
		return failure("removing", s.Path, err)
	}
	return failure("installing", s.Path, err)
}

// changesKind reports a step between a directory and anything else, which no rename can replace with each other.
func (s *step) changesKind() bool {
	return s.Staged != "" && s.found.exists() && s.found.isDir() != (s.After != nil && s.After.IsDir)
}

func (s *step) take() error {
	switch {
	case s.Access != nil:
		return withDir(s.Path, func(dir *os.File) error { return setAccess(dir, *s.Access) })
	case s.Remove:
		err := unlink(s.Path, s.found.isDir())
		if s.found.isDir() && (errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) || errors.Is(err, unix.EBUSY)) {
			return nil // it holds what is not ours
		}
		return err
	case s.Staged == "":
		return nil
	}
	if s.changesKind() {
		if err := unlink(s.Path, s.found.isDir()); err != nil {
			return err
		}
		beforeStep()
	}
	if err := rename(s.Staged, s.Path); err != nil {
		return err
	}
	if s.After != nil && s.After.Left.isFile() { // a rename changes the ctime
		found, _ := look(s.Path)
		s.After.Left.Changed = found.Changed
	}
	return nil
}
