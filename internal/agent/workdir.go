//go:build linux

package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

// makeWorkDir returns an empty private directory. For a run with secrets it is in memory.
func (a *agent) makeWorkDir(secret bool) (string, error) {
	if !secret {
		if err := journal.MakeDir(a.statePath("work")); err != nil {
			return "", err
		}
		return os.MkdirTemp(a.statePath("work"), a.workPrefix())
	}
	// A run may want to start a program from the directory, which /run often forbids.
	for _, unwanted := range []int64{unix.ST_NOEXEC, 0} {
		for _, parent := range a.secretParents() {
			var mount unix.Statfs_t
			if unix.Statfs(parent, &mount) != nil || mount.Flags&unwanted != 0 {
				continue
			}
			if kind := uint32(mount.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
				if dir, err := os.MkdirTemp(parent, a.workPrefix()); err == nil {
					return dir, nil
				}
			}
		}
	}
	return "", fmt.Errorf("a run with secrets needs a writable tmpfs, and there is none at %s; mount one and pass --secret-dir",
		strings.Join(a.secretParents(), " or "))
}

func (a *agent) secretParents() []string {
	if a.SecretDir != "" {
		return []string{a.SecretDir}
	}
	if a.StateDir == SystemStateDir {
		return []string{"/run", "/dev/shm"}
	}
	return []string{"/dev/shm", fmt.Sprintf("/run/user/%d", os.Geteuid())}
}

// workPrefix tells this agent's directories from those of others on the machine.
func (a *agent) workPrefix() string {
	return fmt.Sprintf("heat-agent-%.6x-", sha256.Sum256([]byte(a.StateDir)))
}

// clearWorkDirs removes the work directories that a crash of this agent left.
func (a *agent) clearWorkDirs() {
	for _, parent := range append(a.secretParents(), a.statePath("work")) {
		entries, _ := os.ReadDir(parent) // not all of them exist
		for _, entry := range entries {
			if !entry.IsDir() || !strings.HasPrefix(entry.Name(), a.workPrefix()) {
				continue
			}
			if info, err := entry.Info(); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
				a.removeWorkDir(filepath.Join(parent, entry.Name()))
			}
		}
	}
}

func (a *agent) removeWorkDir(dir string) {
	err := os.RemoveAll(dir)
	if errors.Is(err, fs.ErrPermission) { // the run left a read-only directory
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		err = os.RemoveAll(dir)
	}
	a.recorder.setProblem("work directory", err)
}
