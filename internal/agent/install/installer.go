//go:build linux

// Package install puts a config's files on the machine, takes them away again, and notices when they change.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// checkAfterStart is the longest that a check waits after the agent's start, which leaves a machine time to boot.
const checkAfterStart = time.Minute

// Installer has the ledgers of a machine's deployments. It is safe for concurrent use.
type Installer struct {
	dir string
	// labels is nil on a machine without SELinux.
	labels *labelPolicy

	mu      sync.Mutex
	ledgers map[string]*ledger
	// unreadable says, by file name, why a ledger could not be read.
	unreadable map[string]error
	// deployments has the sorted ids of the node's, or is nil if they are unknown.
	deployments []string
	// told is the latest list from SetDeployments. A run may see a newer one, which holds only until its End.
	told []string
	// owed has the commands of the run that has begun.
	owed []Command
	// relative has that run's entries with relative paths. Its ledger cannot, as a one-off run's goes once the files are in place.
	relative []wire.FileEntry
	// pendingClaims has, by the run's id, what each run needed that was pending at the last look.
	pendingClaims map[string]claims
}

// Open reads the ledgers in a directory, and tidies up after a crash. The Installer is usable even with an error.
func Open(dir string) (*Installer, error) {
	s := &Installer{dir: dir, labels: machinePolicy(), ledgers: map[string]*ledger{}, unreadable: map[string]error{}}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	problems := []error{err}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if strings.HasSuffix(name, ledgerSuffix+".tmp") {
			_ = os.Remove(name) // a write that a crash cut short
		}
		if !strings.HasSuffix(name, ledgerSuffix) {
			continue
		}
		l, err := readLedger(name)
		if err != nil {
			s.unreadable[name], problems = err, append(problems, err)
			continue
		}
		s.ledgers[l.ID] = l
		if l.Check != nil {
			l.Check.due = time.Now().Add(min(l.Check.interval(), checkAfterStart))
		}
	}
	for _, l := range s.sorted() {
		problems = append(problems, s.settle(l))
	}
	problems = append(problems, s.afterCrash())
	return s, errors.Join(problems...)
}

// SetDeployments says which deployments the node has. Nil says nothing.
func (s *Installer) SetDeployments(ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setDeployments(ids)
	s.told = s.deployments
}

func (s *Installer) setDeployments(ids []string) {
	if ids != nil {
		s.deployments = append([]string{}, ids...)
		slices.Sort(s.deployments)
	}
}

func (s *Installer) isLive(l *ledger) bool {
	_, found := slices.BinarySearch(s.deployments, l.ID)
	return found || s.deployments == nil
}

func (s *Installer) sorted() []*ledger {
	return slices.SortedFunc(maps.Values(s.ledgers), func(a, b *ledger) int { return cmp.Compare(a.ID, b.ID) })
}

// ledgerOf returns a deployment's ledger, which is new if it has none.
func (s *Installer) ledgerOf(id, name string) (*ledger, error) {
	if unreadable := s.unreadable[s.ledgerPath(id)]; unreadable != nil {
		if _, err := os.Lstat(s.ledgerPath(id)); err == nil {
			return nil, unreadable
		}
		delete(s.unreadable, s.ledgerPath(id))
	}
	if l := s.ledgers[id]; l != nil {
		if err := s.settle(l); err != nil {
			return nil, err
		}
	}
	if s.ledgers[id] == nil {
		s.ledgers[id] = &ledger{Format: format, ID: id, Paths: map[string]*heldPath{}}
	}
	s.ledgers[id].Name = name
	return s.ledgers[id], nil
}

// failure names the path that the user knows, and not the temporary one that the system's error has.
func failure(doing, name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s %s: %w", doing, name, err)
}
