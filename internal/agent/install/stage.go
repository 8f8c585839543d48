//go:build linux

package install

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// stage makes all that the change will rename into place, and takes its backups.
func (s *Installer) stage(ctx context.Context, c *change, from *fetcher, notice func(string)) error {
	var staged []*step
	for _, next := range c.Steps {
		if next.Staged != "" {
			staged = append(staged, next)
		}
	}
	oneByOne := len(staged) <= fewFiles
	dirs := map[string]bool{}
	var files []output
	for _, next := range staged {
		var err error
		staging := path.Dir(next.Staged)
		if !dirs[staging] {
			dirs[staging], dirs[path.Dir(staging)] = true, true
			err = inParent(staging, func(parent dir, base string) error { return unix.Mkdirat(int(parent), base, 0o700) })
		}
		switch {
		case err != nil:
		case next.Restore != nil:
			err = s.stageBackup(ctx, next, oneByOne)
		case next.After.Left.isFile():
			files = append(files, next.output(oneByOne))
		default:
			err = makeEntry(next.Staged, next.After.Left)
		}
		if err != nil {
			return next.failure(err)
		}
	}
	if err := from.write(ctx, files); err != nil {
		return err
	}
	for _, next := range staged {
		if !next.NewBackup {
			continue
		}
		backups, err := filepath.EvalSymlinks(filepath.Join(s.dir, backupsDir))
		if err == nil {
			dirs[backups], err = true, s.takeBackup(ctx, next.Path, next.After.Backup, oneByOne)
		}
		if err != nil {
			return failure("backing up", next.Path, err)
		}
	}
	if err := s.label(ctx, c, notice); err != nil {
		return err
	}
	if oneByOne {
		return syncDirs(dirs)
	}
	return syncFilesystems(dirs)
}

func (s *step) output(sync bool) output {
	return output{item: s.item, path: s.Staged, nearby: s.Path, finish: func(file *os.File) error {
		err := setAccess(file, s.item.access)
		if err == nil && s.found.isFile() {
			err = keepAttributes(s.Path, file, s.item.access)
		}
		if err == nil && sync {
			err = file.Sync()
		}
		made, statErr := stateOfFile(file)
		s.After.Left.stamp, s.After.Left.Mode = made.stamp, made.Mode // an ACL shows in the mode
		return errors.Join(err, statErr)
	}}
}

func (s *Installer) stageBackup(ctx context.Context, next *step, sync bool) error {
	if next.Restore.Was.isLink() {
		return restoreLink(next.Staged, next.Restore.Was)
	}
	file, err := create(next.Staged)
	if err != nil {
		return err
	}
	err = s.restore(ctx, next.Restore, file)
	if err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

var errNotPrivate = errors.New("the agent's temporary directory is not private to it")

// inPrivateDir is inParent for a path in a directory that the agent has made, which its parent's owner could have swapped.
func inPrivateDir(name string, do func(parent dir, base string) error) error {
	return inParent(name, func(parent dir, base string) error {
		var info unix.Stat_t
		if err := unix.Fstat(int(parent), &info); err != nil {
			return err
		}
		if int(info.Uid) != os.Geteuid() || info.Mode&0o022 != 0 {
			return errNotPrivate
		}
		return do(parent, base)
	})
}

func create(name string) (file *os.File, err error) {
	err = inPrivateDir(name, func(parent dir, base string) error {
		fd, err := unix.Openat(int(parent), base, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err == nil {
			file = os.NewFile(uintptr(fd), name)
		}
		return err
	})
	return file, err
}

// makeEntry makes a directory or a link.
func makeEntry(name string, wanted state) error {
	return inPrivateDir(name, func(parent dir, base string) error {
		var err error
		if wanted.isLink() {
			err = unix.Symlinkat(wanted.Target, int(parent), base)
		} else {
			err = unix.Mkdirat(int(parent), base, 0o700)
		}
		if err == nil {
			err = unix.Fchownat(int(parent), base, int(wanted.UID), int(wanted.GID), unix.AT_SYMLINK_NOFOLLOW)
		}
		if err == nil && wanted.isDir() {
			err = unix.Fchmodat(int(parent), base, wanted.Mode, 0)
		}
		return err
	})
}
