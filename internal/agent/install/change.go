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
)

// change takes a deployment's files from one run's to the next's. All that can fail for want of content or space is done
// first, in private staging directories. Then the steps are taken, each of which is a rename or as small.
type change struct {
	// Token is in the name of all that the change stages.
	Token string  `json:"token"`
	Steps []*step `json:"steps"`
	// Ready is set once all is staged and backed up, from when on any step may have been taken.
	Ready bool `json:"ready,omitempty"`
}

// step is what happens to one path. One with none of Staged, Access and Remove changes only the ledger.
type step struct {
	Path string `json:"path"`
	// After is the path's record once the step is taken. Nil drops it.
	After *record `json:"after,omitempty"`
	// Staged is renamed to Path, so whether it is still there tells whether the step was taken.
	Staged string `json:"staged,omitempty"`
	// Access is set on a directory that stays.
	Access *access `json:"access,omitempty"`
	Remove bool    `json:"remove,omitempty"`
	// NewBackup says that After's backup is this step's to take. Restore is a backup that Staged is made from.
	NewBackup bool    `json:"new_backup,omitempty"`
	Restore   *backup `json:"restore,omitempty"`

	item  *item
	found state
	taken bool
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
func (s *Store) apply(ctx context.Context, l *ledger, to goal, from *fetcher, note func(string)) error {
	c, err := s.plan(ctx, l, to, note)
	if err != nil || len(c.Steps) == 0 {
		return err
	}
	l.Change = c
	if err = s.save(l); err == nil {
		err = s.stage(ctx, c, from)
	}
	if err == nil {
		err = c.checkStillFree()
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		c.Ready = true
		err = s.save(l)
		c.Ready = err == nil
	}
	if err == nil {
		err = c.take()
	}
	return errors.Join(err, s.settle(l))
}

// checkStillFree refuses to overwrite what has appeared during the downloads, since there is no backup of it.
func (c *change) checkStillFree() error {
	for _, next := range c.Steps {
		if next.Staged == "" || next.found.exists() {
			continue
		}
		if found, _ := look(next.Path); found.exists() {
			return fmt.Errorf("%s appeared while the agent was fetching the files, so nothing was replaced; apply again", next.Path)
		}
	}
	return nil
}

// take cannot be cancelled: it is quick, and half of it would serve nobody.
func (c *change) take() error {
	for _, next := range c.Steps {
		if err := next.take(); err != nil && next.After == nil {
			return failure("removing", next.Path, err)
		} else if err != nil {
			return failure("installing", next.Path, err)
		}
		next.taken = true
	}
	time.Sleep(clockTick) // so that a write by the script changes the file's times
	return nil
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
