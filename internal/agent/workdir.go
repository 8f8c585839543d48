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
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// sharedDirName is the directory inside a work directory that the user of run_as is given.
const sharedDirName = "run"

// makeRunDir is makeWorkDir for a directory that a config's hook will use. With run_as it is outside the state
// directory, which only the agent may enter, and inside one that stays the agent's, so that the user cannot swap it
// for a link. It is private until the hook gives it to that user.
func (a *agent) makeRunDir(config wire.Config, secret bool) (outer string, err error) {
	if config.Extras().RunAs == "" {
		return a.makeWorkDir(secret)
	}
	if secret {
		outer, err = a.makeWorkDir(secret)
	} else {
		outer, err = os.MkdirTemp(a.sharedParent(), a.workPrefix())
	}
	if err != nil {
		return "", err
	}
	inner := filepath.Join(outer, sharedDirName)
	if err := errors.Join(os.Mkdir(inner, 0o700), os.Chmod(outer, 0o711)); err != nil {
		a.removeWorkDir(outer)
		return "", err
	}
	return inner, nil
}

// sharedParent is a directory that every user can pass through. A service avoids /tmp, which is often small or noexec.
func (a *agent) sharedParent() string {
	if a.StateDir == SystemStateDir {
		return filepath.Dir(SystemStateDir)
	}
	return os.TempDir()
}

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
	for _, parent := range append(a.secretParents(), a.statePath("work"), a.sharedParent()) {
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

// removeWorkDir removes what makeWorkDir or makeRunDir made. It follows no link.
func (a *agent) removeWorkDir(dir string) {
	if outer := filepath.Dir(dir); filepath.Base(dir) == sharedDirName && strings.HasPrefix(filepath.Base(outer), a.workPrefix()) {
		dir = outer
	}
	err := os.RemoveAll(dir)
	// The run left a read-only directory. That does not stop root, which must not chmod a path that another user controls.
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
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
