//go:build linux

// Package disk puts a run's writes on the disks, so that a loss of power cannot undo a run that was recorded as a success.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// patience is how long a file system may take with no sign of work. Only a local disk gives such signs.
	patience = 10 * time.Second
	// longestSync ends the wait for a disk that other programs keep busy.
	longestSync = 5 * time.Minute
)

// Subcommand makes the agent's binary call SyncOne with its next argument.
const Subcommand = "sync-file-system"

// Syncer syncs every file system, since nothing says which ones a script has written to.
//
// Each gets a process of its own. sync(2) would stop at the first that hangs, and a thread that is stuck in the kernel
// would keep the agent from upgrading or restarting.
type Syncer struct {
	mountInfo string
	// command syncs the file system at a mount point.
	command        func(mountPoint string) *exec.Cmd
	sectorsWritten func(fileSystem) (count string, isLocal bool)
	patience       time.Duration
	// stuck has, by device, the end of each sync that an earlier call stopped waiting for.
	stuck map[string]<-chan error
}

// NewSyncer returns a Syncer for this machine. It is not safe for concurrent use.
func NewSyncer() *Syncer {
	return &Syncer{
		mountInfo: "/proc/self/mountinfo", sectorsWritten: sectorsWritten, patience: patience, stuck: map[string]<-chan error{},
		command: func(mountPoint string) *exec.Cmd { return exec.Command("/proc/self/exe", Subcommand, mountPoint) },
	}
}

var errNoAnswer = errors.New("it does not answer")

// Sync returns an error if a local disk has failed to write. doubts has a sentence for each other file system that did
// not confirm its writes: a run cannot be blamed for a mount that hangs, and most likely has not used it.
func (s *Syncer) Sync() (doubts []string, err error) {
	mountInfo, err := os.ReadFile(s.mountInfo)
	if err != nil { // /proc is not mounted
		unix.Sync()
		return nil, nil
	}
	all := parseMounts(string(mountInfo))
	outcomes := make([]error, len(all))
	ends := make([]<-chan error, len(all))
	var waiting sync.WaitGroup
	for i, mounted := range all {
		ends[i] = s.stuck[mounted.device]
		if ends[i] != nil && len(ends[i]) == 0 {
			outcomes[i] = errNoAnswer
			continue
		}
		ends[i] = s.start(mounted)
		waiting.Go(func() { outcomes[i] = s.await(mounted, ends[i]) })
	}
	waiting.Wait()

	clear(s.stuck)
	var failures []error
	for i, mounted := range all {
		outcome := outcomes[i]
		if outcome == nil {
			continue
		}
		if errors.Is(outcome, errNoAnswer) {
			s.stuck[mounted.device] = ends[i]
		}
		_, isLocal := s.sectorsWritten(mounted)
		if isLocal && !errors.Is(outcome, errNoAnswer) {
			failures = append(failures, fmt.Errorf("what was written under %s may not be on the disk: %w", mounted.mountPoint, outcome))
			continue
		}
		doubts = append(doubts, fmt.Sprintf("What the run wrote under %s, if anything, may not survive a loss of power: %v.", mounted.mountPoint, outcome))
	}
	return doubts, errors.Join(failures...)
}

func (s *Syncer) start(mounted fileSystem) <-chan error {
	ended := make(chan error, 1)
	go func() {
		printed, err := s.command(mounted.mountPoint).CombinedOutput()
		if len(printed) > 0 && err != nil {
			err = fmt.Errorf("%.300s", strings.TrimPrefix(strings.TrimSpace(string(printed)), "heat-agent: "))
		}
		ended <- err
	}()
	return ended
}

// await goes on for as long as the file system's disk is taking writes.
func (s *Syncer) await(mounted fileSystem, ended <-chan error) error {
	began := time.Now()
	before, _ := s.sectorsWritten(mounted)
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(s.patience):
		}
		now, _ := s.sectorsWritten(mounted)
		if now == before || time.Since(began) > longestSync {
			return errNoAnswer
		}
		before = now
	}
}

// SyncOne syncs the file system at a mount point. One that this user cannot reach holds nothing that a run of theirs wrote.
func SyncOne(mountPoint string) error {
	file, err := os.OpenFile(mountPoint, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENXIO) { // the last is a socket
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return unix.Syncfs(int(file.Fd()))
}
