//go:build linux

package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

// format is the version of a ledger. It rises only when an older agent would misread one.
const format = 1

// ledger is what the agent remembers of one deployment's files.
type ledger struct {
	Format int `json:"format"`
	// ID is the deployment's. It is empty while a one-off run installs files, and that ledger is not kept.
	ID   string `json:"deployment_id"`
	Name string `json:"name,omitempty"`
	// Created is set once the deployment has had a run other than DELETE.
	Created bool `json:"created,omitempty"`
	// Creating is set from the start of CREATE until a run succeeds.
	Creating bool `json:"creating,omitempty"`
	// RunID is the deployment's last run if that succeeded. Without one, nothing is watched.
	RunID string `json:"run_id,omitempty"`
	// Paths has no link in any of its keys, so two names for one file are one key.
	Paths map[string]*heldPath `json:"paths"`
	// Wanted has the paths that the last run could not get from other deployments. Those hand them over in place of removing them.
	Wanted []string `json:"wanted,omitempty"`
	// TakenBy names the deployment that has taken the files of this one, as the leftover of a failed rollout.
	TakenBy string `json:"taken_by,omitempty"`
	// Purged has the outer directories first. OwnStrays, which is sorted, is what the run's own script left in them.
	Purged    []*purgedDir `json:"purged,omitempty"`
	OwnStrays []string     `json:"own_strays,omitempty"`
	// ChangedDuring has, by path, the name of the other deployment during whose run that changed.
	ChangedDuring map[string]string `json:"changed_during,omitempty"`
	// Changed has the paths that runs have changed since the last that succeeded. Paid has the entries whose on_change has succeeded since.
	Changed []string `json:"changed,omitempty"`
	Paid    []string `json:"paid,omitempty"`
	// Notices are kept until a run ends, so that the next run tells those of one that was killed.
	Notices []string `json:"notices,omitempty"`
	// Cached has the digests of the files with relative paths that the cache keeps for the next run.
	Cached []string `json:"cached,omitempty"`
	Check  *Check   `json:"check,omitempty"`
	// Change is stored before any of it is done, so that the next start can tell how far it came.
	Change *change `json:"change,omitempty"`

	// differences has the last scan's line for each path that has drifted.
	differences map[string]string
	// installed is set while a run's script has all of its files.
	installed bool
	// told is how many of the Notices the current run has passed on.
	told int
}

// startRun stops the watch over the deployment's files.
func (l *ledger) startRun(run Run) {
	l.Created = l.Created || !run.isDelete()
	l.Creating = l.Creating || run.isCreate()
	l.RunID, l.TakenBy, l.Check = "", "", nil
	l.Wanted, l.ChangedDuring, l.differences = nil, nil, nil
}

func (l *ledger) addNotice(text string) {
	if text != "" {
		l.Notices = append(l.Notices, text)
	}
}

// tell passes on the notices that are new.
func (l *ledger) tell(notice func(string)) {
	for _, text := range l.Notices[l.told:] {
		notice(text)
	}
	l.told = len(l.Notices)
}

// heldPath is one path that a deployment holds.
type heldPath struct {
	IsDir bool `json:"directory,omitempty"`
	// Left is how the run left the path.
	Left state `json:"left,omitzero"`
	// Parent is a directory that only holds other paths: its mode and owner are not the deployment's, nor watched.
	Parent bool `json:"parent,omitempty"`
	// Made is a directory that was not there before. Before is how one that was there was, if that has been changed.
	Made   bool    `json:"made,omitempty"`
	Before *access `json:"before,omitempty"`
	Backup *backup `json:"backup,omitempty"`
	Secret bool    `json:"secret,omitempty"`
	// SecretPlaces is set for a Secret file that is made from a template.
	SecretPlaces *secretPlaces `json:"secret_places,omitempty"`
	// Dropped is a path that the last run no longer listed, and failed before it could remove. Another deployment may take it.
	Dropped bool `json:"dropped,omitempty"`
	// Takeovers counts the deployments that held the path earlier. If a crash leaves it in two ledgers, the higher counts.
	Takeovers int `json:"takeovers,omitempty"`

	// seen is the last scan's finding if it is not Left, so that a changed file is read only once.
	seen *state
}

// covers reports whether what is at the path is the deployment's to replace or remove. Editing it does not change that.
func (r *heldPath) covers(found state) bool {
	return r != nil && r.Left.exists() && found.exists() && found.isDir() == r.IsDir
}

const ledgerSuffix = ".json"

func (s *Installer) ledgerPath(id string) string {
	return filepath.Join(s.dir, journal.Key(id)+ledgerSuffix)
}

var errDamaged = errors.New("is damaged")

func readLedger(name string) (*ledger, error) {
	l := &ledger{}
	err := journal.ReadJSON(name, l)
	if l.Format > format {
		return nil, fmt.Errorf("%s is from a newer agent; upgrade this one", name)
	}
	intact := err == nil && l.Format > 0 && l.Paths != nil
	for _, held := range l.Paths {
		intact = intact && held != nil
	}
	for _, dir := range l.Purged {
		intact = intact && dir != nil
		if intact {
			err = dir.compile()
			intact = err == nil
		}
	}
	if !intact {
		return nil, errors.Join(fmt.Errorf("%s, the list of a deployment's installed files, %w; remove it to go on without it", name, errDamaged), err)
	}
	return l, nil
}

// setAsideIfDamaged lets a DELETE go on without a deployment's ledger.
func (s *Installer) setAsideIfDamaged(id string, note func(string)) {
	name := s.ledgerPath(id)
	if !errors.Is(s.unreadable[name], errDamaged) {
		return
	}
	if err := os.Rename(name, name+".damaged"); err != nil {
		return // the run then fails, and says that the ledger is damaged
	}
	s.ledgers[id] = &ledger{Format: format, ID: id, Created: true, Paths: map[string]*heldPath{}}
	note(fmt.Sprintf("%s.damaged was the list of the deployment's files, so they stay; what they overwrote is in %s",
		name, filepath.Join(s.dir, backupsDir)))
}

func (s *Installer) save(l *ledger) error {
	err := errors.Join(journal.MakeDir(s.dir), journal.MakeDir(filepath.Join(s.dir, backupsDir)))
	if err == nil {
		err = journal.WriteJSON(s.ledgerPath(l.ID), l)
	}
	if err != nil {
		return fmt.Errorf("recording the installed files: %w", err)
	}
	return nil
}

func (s *Installer) forget(l *ledger) error {
	delete(s.ledgers, l.ID)
	if err := os.Remove(s.ledgerPath(l.ID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
