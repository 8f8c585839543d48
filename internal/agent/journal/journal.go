//go:build linux

// Package journal is the agent's memory on disk: the machine's id and key, the runs that it has started,
// and the results that it has not yet delivered.
package journal

import (
	"crypto/ecdh"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Keep is how many finished runs the journal remembers, beside those that the document still lists.
const Keep = 2000

// Journal is an open, locked state directory. It is safe for concurrent use.
type Journal struct {
	// InstallID is empty if every copy of it has been lost.
	InstallID string
	// PrivateKey opens sealed inputs.
	PrivateKey *ecdh.PrivateKey

	runs string
	lock *os.File

	mu     sync.Mutex
	phases map[string]Phase
	// open holds the records that are neither Done nor Lost, so that a full disk does not lose a result.
	open   map[string]Record
	backup backup
}

// Open locks a state directory, which it makes if need be. backupPath names a file outside it, which keeps the
// install id and the ids of started runs through the loss of the directory, if it can be written.
func Open(dir, backupPath string) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	held, err := lock(dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{runs: filepath.Join(dir, "runs"), lock: held, open: map[string]Record{}, backup: backup(backupPath)}
	if err := j.load(dir); err != nil {
		j.Close()
		return nil, fmt.Errorf("opening the state directory %s: %w", dir, err)
	}
	return j, nil
}

func (j *Journal) load(dir string) (err error) {
	copied := j.backup.read()
	j.InstallID, err = loadInstallID(dir, copied)
	if err != nil {
		return err
	}
	j.PrivateKey, err = loadKey(dir)
	if err != nil {
		return err
	}
	if err := MakeDir(j.runs); err != nil {
		return err
	}
	j.phases, err = scan(j.runs)
	if err != nil {
		return err
	}
	for key, phase := range j.phases {
		if phase == Done {
			continue
		}
		if record, err := readRecord(j.runs, key, phase); err == nil {
			j.open[key] = record
		} else {
			j.phases[key] = Lost
		}
	}
	for key, phase := range copied.phases {
		if j.phases[key] == New {
			j.phases[key] = phase
		}
	}
	j.backup.rewrite(j.InstallID, j.phases)
	return nil
}

// Close unlocks the state directory.
func (j *Journal) Close() { _ = j.lock.Close() }

// Phase returns how far a run has come.
func (j *Journal) Phase(id string) Phase {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.phases[Key(id)]
}

// In returns the runs that are Running, Rebooting or Unsent, as asked, oldest first.
func (j *Journal) In(phase Phase) []Record {
	j.mu.Lock()
	defer j.mu.Unlock()
	var records []Record
	for _, record := range j.open {
		if record.Phase == phase {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, byStart)
	return records
}

// Save moves a run to the record's phase. If it fails, the change still holds until the agent stops.
func (j *Journal) Save(record Record) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	key := Key(record.ID)
	first := j.phases[key] == New
	j.phases[key], j.open[key] = record.Phase, record
	if record.Phase == Done {
		delete(j.open, key)
	}
	data, err := encodeRecord(record)
	if _, missing := os.Stat(j.runs); err == nil && missing != nil {
		err = j.restore()
	}
	if err == nil {
		err = WriteFile(recordPath(j.runs, key, record.Phase), data)
	}
	if first || record.Phase == Done {
		j.backup.add(key, record.Phase)
	}
	if err != nil {
		// An empty Done file fits on a full disk, and keeps the next start from reporting a delivered run as interrupted.
		if record.Phase == Done && record.Undelivered == "" && writeSynced(recordPath(j.runs, key, Done), os.O_CREATE, nil) == nil {
			j.remove(key, Done)
		}
		return err
	}
	j.remove(key, record.Phase)
	if record.Phase == Rebooting { // the removal must be on the disk, as a leftover Running file would take precedence
		return SyncDir(j.runs)
	}
	return nil
}

// restore makes the state directory again after it was removed under the running agent.
func (j *Journal) restore() error {
	dir := filepath.Dir(j.runs)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	j.Close()
	held, err := lock(dir)
	if err != nil {
		return err
	}
	j.lock = held
	return errors.Join(storeInstallID(dir, j.InstallID), storeKey(dir, j.PrivateKey), MakeDir(j.runs))
}

// remove deletes a run's files, except that of one phase.
func (j *Journal) remove(key string, except Phase) {
	for _, phase := range filePhases {
		if phase != except {
			_ = os.Remove(recordPath(j.runs, key, phase)) // most do not exist
			_ = os.Remove(recordPath(j.runs, key, phase) + temporarySuffix)
		}
	}
}

// Prune forgets the oldest finished runs beyond Keep. inDocument must hold every id of a complete document.
func (j *Journal) Prune(inDocument []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	const slack = Keep / 10 // prune in batches
	if len(j.phases) <= Keep+slack+len(inDocument)+len(j.open) {
		return
	}
	needed := map[string]bool{}
	for _, id := range inDocument {
		needed[Key(id)] = true
	}
	var keys []string
	ended := map[string]time.Time{}
	for key, phase := range j.phases {
		if needed[key] || (phase != Done && phase != Lost) {
			continue
		}
		keys = append(keys, key)
		if info, err := os.Stat(recordPath(j.runs, key, Done)); err == nil {
			ended[key] = info.ModTime()
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return ended[b].Compare(ended[a]) })
	for _, key := range keys[Keep:] {
		j.remove(key, New)
		delete(j.phases, key)
	}
	j.backup.rewrite(j.InstallID, j.phases)
}

// History reads a state directory without locking it, and returns its runs oldest first. A damaged record is Lost, unless it is Done.
func History(dir string) ([]Record, error) {
	runs := filepath.Join(dir, "runs")
	phases, err := scan(runs)
	records := make([]Record, 0, len(phases))
	for key, phase := range phases {
		record, err := readRecord(runs, key, phase)
		for _, later := range filePhases {
			if os.IsNotExist(err) { // the agent has just moved it on
				record, err = readRecord(runs, key, later)
			}
		}
		if err != nil && phase != Done {
			record.Phase = Lost
		}
		records = append(records, record)
	}
	slices.SortFunc(records, byStart)
	return records, err
}

func byStart(a, b Record) int { return a.StartedAt.Compare(b.StartedAt) }

func recordPath(runs, key string, phase Phase) string {
	return filepath.Join(runs, key+"."+string(phase))
}

func readRecord(runs, key string, phase Phase) (Record, error) {
	data, err := os.ReadFile(recordPath(runs, key, phase))
	if err != nil {
		return Record{ID: key, Phase: phase}, err
	}
	return decodeRecord(data, key, phase)
}
