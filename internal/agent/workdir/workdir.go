//go:build linux

// Package workdir makes and removes the private directories that a run or a check works in.
package workdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// sharedDirName is the directory inside a work directory that the user of run_as is given.
const sharedDirName = "run"

// Dirs knows where one agent's work directories go.
type Dirs struct {
	StateDir string
	// SecretDir is a directory in memory for runs that have secrets. If it is empty, the usual ones are tried.
	SecretDir string
	// IsService is set if this agent is the machine's own.
	IsService bool
	Recorder  *activity.Recorder
}

// Make returns an empty private directory that a config's hook will use. With run_as it is outside the state
// directory, which only the agent may enter, and inside one that stays the agent's, so that the user cannot swap it
// for a link. It is private until the hook gives it to that user.
func (d Dirs) Make(config wire.Config, inMemory bool) (string, error) {
	forUser := config.Extras().RunAs != ""
	var outer string
	var err error
	switch {
	case inMemory:
		outer, err = d.makeInMemory()
	case forUser:
		outer, err = os.MkdirTemp(d.sharedParent(), d.prefix())
	default:
		outer, err = d.makeInState()
	}
	if err != nil || !forUser {
		return outer, err
	}
	inner := filepath.Join(outer, sharedDirName)
	err = os.Mkdir(inner, 0o700)
	if err == nil {
		err = os.Chmod(outer, 0o711)
	}
	if err != nil {
		d.Remove(outer)
		return "", err
	}
	return inner, nil
}

func (d Dirs) stateParent() string { return filepath.Join(d.StateDir, "work") }

// sharedParent is a directory that every user can pass through. A service avoids /tmp, which is often small or noexec.
func (d Dirs) sharedParent() string {
	if d.IsService {
		return filepath.Dir(d.StateDir)
	}
	return os.TempDir()
}

func (d Dirs) memoryParents() []string {
	if d.SecretDir != "" {
		return []string{d.SecretDir}
	}
	if d.IsService {
		return []string{"/run", "/dev/shm"}
	}
	return []string{"/dev/shm", fmt.Sprintf("/run/user/%d", os.Geteuid())}
}

// prefix tells this agent's directories from those of others on the machine.
func (d Dirs) prefix() string {
	return fmt.Sprintf("heat-agent-%.6x-", sha256.Sum256([]byte(d.StateDir)))
}

func (d Dirs) makeInState() (string, error) {
	if err := journal.MakeDir(d.stateParent()); err != nil {
		return "", err
	}
	return os.MkdirTemp(d.stateParent(), d.prefix())
}

func (d Dirs) makeInMemory() (string, error) {
	// A run may want to start a program from the directory, which /run often forbids, so such mounts come last.
	var executable, noexec []string
	for _, parent := range d.memoryParents() {
		var mount unix.Statfs_t
		if err := unix.Statfs(parent, &mount); err != nil {
			continue
		}
		kind := uint32(mount.Type)
		if kind != unix.TMPFS_MAGIC && kind != unix.RAMFS_MAGIC {
			continue
		}
		if mount.Flags&unix.ST_NOEXEC == 0 {
			executable = append(executable, parent)
		} else {
			noexec = append(noexec, parent)
		}
	}
	for _, parent := range slices.Concat(executable, noexec) {
		dir, err := os.MkdirTemp(parent, d.prefix())
		if err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("a run with secrets needs a writable tmpfs, and there is none at %s; mount one and pass --secret-dir",
		strings.Join(d.memoryParents(), " or "))
}

// Clear removes the work directories that a crash of this agent left.
func (d Dirs) Clear() {
	for _, parent := range append(d.memoryParents(), d.stateParent(), d.sharedParent()) {
		entries, _ := os.ReadDir(parent) // not all of them exist
		for _, entry := range entries {
			if d.isOwn(entry) {
				d.Remove(filepath.Join(parent, entry.Name()))
			}
		}
	}
}

func (d Dirs) isOwn(entry fs.DirEntry) bool {
	if !entry.IsDir() || !strings.HasPrefix(entry.Name(), d.prefix()) {
		return false
	}
	info, err := entry.Info()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// Remove removes what Make made. It follows no link.
func (d Dirs) Remove(dir string) {
	outer := filepath.Dir(dir)
	if filepath.Base(dir) == sharedDirName && strings.HasPrefix(filepath.Base(outer), d.prefix()) {
		dir = outer
	}
	err := os.RemoveAll(dir)
	// The run left a read-only directory. That does not stop root, which must not chmod a path that another user controls.
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		makeWritable(dir)
		err = os.RemoveAll(dir)
	}
	d.Recorder.SetProblem("work directory", err)
}

func makeWritable(dir string) {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
}
