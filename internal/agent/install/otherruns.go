//go:build linux

package install

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// What changes during a deployment's run may be that run's work, or an edit by hand: the agent cannot tell. It is
// drift, but a repair might undo the run, so it is marked in the ledger's ChangedDuring.

// runningFile holds a runningMark while a deployment's run is going on, so that the next start can do afterRun's work.
const runningFile = "running"

type runningMark struct {
	Name string `json:"name"`
	// Missing has the watched paths that were gone before the run. For any other, its ctime says when it changed.
	Missing map[string]bool `json:"missing,omitempty"`
}

func (s *Installer) runningPath() string { return filepath.Join(s.dir, runningFile) }

// beforeRun looks at the watched files, so that afterRun can tell what has changed meanwhile.
func (s *Installer) beforeRun(ctx context.Context, run Run) {
	watching := s.scan(ctx)
	if !watching || run.isOneOff() {
		return
	}
	mark := runningMark{Name: run.Config.Name, Missing: map[string]bool{}}
	hasDrift := false
	for _, l := range s.ledgers {
		for name := range l.differences {
			hasDrift = true
			if !isThere(name) {
				mark.Missing[name] = true
			}
		}
	}
	if hasDrift {
		time.Sleep(clockTick) // so that the mark is newer than all that has changed so far
	}
	_ = os.WriteFile(s.runningPath(), wire.Encode(mark), 0o600) // it matters only after a crash
}

// afterRun reads no file's content, since it must also follow a run that was cancelled.
func (s *Installer) afterRun(run Run) error {
	var problems []error
	for _, l := range s.ledgers {
		if !s.isWatched(l) || l.ID == run.deploymentID() || l.differences == nil {
			continue
		}
		var changed []string
		for name, held := range l.Paths {
			if held.isWatched() && hasChanged(name, held.latest(), run.isDelete()) {
				changed = append(changed, name)
			}
		}
		strays, _ := s.newStrays(context.Background(), l) // a scan reports what cannot be read
		for _, name := range strays {
			if l.differences[name] == "" {
				changed = append(changed, name)
			}
		}
		problems = append(problems, s.markChanged(l, changed, run.Config.Name))
	}
	_ = os.Remove(s.runningPath()) // there is none if nothing is watched
	return errors.Join(problems...)
}

// hasChanged reports whether a path may differ from before. What a DELETE removes is only missing, and is to be repaired.
func hasChanged(name string, before state, byDelete bool) bool {
	if hasStamp(name, before) {
		return false
	}
	found, err := look(name)
	if err != nil || byDelete && !found.exists() {
		return false
	}
	before.Digest, before.Key = "", ""
	return found != before
}

// afterCrash marks what has changed since the start of a run that never came to its End.
func (s *Installer) afterCrash() error {
	stored, err := os.ReadFile(s.runningPath())
	if err != nil {
		return nil // no run was going on
	}
	mark := runningMark{Name: "another deployment"}
	_ = json.Unmarshal(stored, &mark) // a loss of power may have left it empty
	var began unix.Stat_t
	problems := []error{unix.Stat(s.runningPath(), &began)}
	s.scan(context.Background())
	for _, l := range s.ledgers {
		var changed []string
		for path := range l.differences {
			var info unix.Stat_t
			err := unix.Lstat(path, &info)
			if err != nil && !mark.Missing[path] || err == nil && info.Ctim.Nano() >= began.Mtim.Nano() {
				changed = append(changed, path)
			}
		}
		problems = append(problems, s.markChanged(l, changed, mark.Name))
	}
	return errors.Join(append(problems, os.Remove(s.runningPath()))...)
}

func (s *Installer) markChanged(l *ledger, paths []string, during string) error {
	if len(paths) == 0 {
		return nil
	}
	if l.ChangedDuring == nil {
		l.ChangedDuring = map[string]string{}
	}
	for _, name := range paths {
		l.ChangedDuring[name] = during
	}
	return s.save(l)
}

// unmarkMended drops the marks of the paths that the last scan found as their run left them.
func (s *Installer) unmarkMended(l *ledger) {
	marked := len(l.ChangedDuring)
	for name := range l.ChangedDuring {
		if l.differences[name] == "" {
			delete(l.ChangedDuring, name)
		}
	}
	if len(l.ChangedDuring) < marked {
		_ = s.save(l) // else the first scan after the next start does it again
	}
}

// shareAccess tells the other holders of a directory what a run has made of it. That is agreed, so it is no drift.
func (s *Installer) shareAccess(l *ledger, name string, now access) error {
	var problems []error
	for _, other := range s.ledgers {
		theirs := other.Paths[name]
		if other == l || l.ID == "" || theirs == nil || !theirs.Left.isDir() {
			continue
		}
		theirs.seen = nil
		if theirs.Left.access != now {
			theirs.Left.access = now
			problems = append(problems, s.save(other))
		}
	}
	return errors.Join(problems...)
}
