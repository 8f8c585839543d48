//go:build linux

package install

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// dir is an open directory. Whatever is done through it stays in it, whoever renames its parents.
type dir int

// openDir opens an absolute path, and follows no link anywhere on it. This is what keeps a link that another user
// plants, at any moment, from leading the agent elsewhere. os.Root would follow those that stay under the root.
func openDir(name string) (dir, error) {
	how := unix.OpenHow{Flags: dirFlags, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, "/"+name, &how)
	if err == nil || errors.Is(err, unix.ENOENT) {
		return dir(fd), err
	}
	return walkToDir(name) // Linux before 5.6 lacks that call, and a sandbox may refuse it
}

const dirFlags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// walkToDir is openDir with a call for each name on the path, which is slow for thousands of files.
func walkToDir(name string) (dir, error) {
	fd, err := unix.Open("/", dirFlags, 0)
	for part := range strings.FieldsFuncSeq(name, func(char rune) bool { return char == '/' }) {
		if err != nil {
			break
		}
		parent := dir(fd)
		fd, err = unix.Openat(fd, part, dirFlags, 0)
		parent.close()
	}
	return dir(fd), err
}

func (d dir) close() { _ = unix.Close(int(d)) }

// inParent calls do with a path's directory and its last name.
func inParent(name string, do func(parent dir, base string) error) error {
	parent, err := openDir(path.Dir(name))
	if err != nil {
		return err
	}
	defer parent.close()
	if name == "/" {
		return do(parent, ".")
	}
	return do(parent, path.Base(name))
}

// isAbsent reports whether an error says that nothing is at a path, or that it can be reached only through a link.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// open follows no link, and does not wait if it finds a pipe.
func open(name string, flags int) (file *os.File, err error) {
	err = inParent(name, func(parent dir, base string) error {
		fd, err := unix.Openat(int(parent), base, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0o600)
		if err == nil {
			file = os.NewFile(uintptr(fd), name)
		}
		return err
	})
	return file, err
}

var errChanged = errors.New("it changed while the agent was reading it")

// openRegular opens a file to read it, and says what it is.
func openRegular(name string) (*os.File, state, error) {
	file, err := open(name, unix.O_RDONLY)
	if err != nil {
		return nil, state{}, err
	}
	found, err := stateOfFile(file)
	if err == nil && !found.isFile() {
		err = errChanged
	}
	if err != nil {
		_ = file.Close()
		return nil, state{}, err
	}
	return file, found, nil
}

// withDir calls do with a directory that is open for reading.
func withDir(name string, do func(*os.File) error) error {
	file, err := open(name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	return errors.Join(do(file), file.Close())
}

func listDir(name string) (names []string, err error) {
	err = withDir(name, func(file *os.File) error {
		names, err = file.Readdirnames(0)
		return err
	})
	return names, err
}

// unlink removes a file or link, or with isDir an empty directory. It is no error if there is none.
func unlink(name string, isDir bool) error {
	flags := 0
	if isDir {
		flags = unix.AT_REMOVEDIR
	}
	err := inParent(name, func(parent dir, base string) error { return unix.Unlinkat(int(parent), base, flags) })
	if isAbsent(err) {
		return nil
	}
	return err
}

func rename(from, to string) error {
	return inParent(from, func(fromDir dir, fromName string) error {
		return inParent(to, func(toDir dir, toName string) error {
			return unix.Renameat(int(fromDir), fromName, int(toDir), toName)
		})
	})
}

func hardLink(from, to string) error {
	return inParent(from, func(fromDir dir, fromName string) error {
		return inParent(to, func(toDir dir, toName string) error {
			return unix.Linkat(int(fromDir), fromName, int(toDir), toName, 0)
		})
	})
}

// setAccess sets the owner first, since that clears the setuid and setgid bits.
func setAccess(file *os.File, wanted access) error {
	if err := unix.Fchown(int(file.Fd()), int(wanted.UID), int(wanted.GID)); err != nil {
		return err
	}
	return unix.Fchmod(int(file.Fd()), wanted.Mode)
}

// fewFiles is how many files or directories are synced one by one. Past it, their whole filesystem is synced once.
const fewFiles = 32

// syncDirs makes the names in some directories survive a power failure.
func syncDirs(names map[string]bool) error {
	if len(names) > fewFiles {
		return syncFilesystems(names)
	}
	return syncEach(names, (*os.File).Sync)
}

// syncFilesystems makes all on some directories' filesystems survive a power failure.
func syncFilesystems(names map[string]bool) error {
	synced := map[uint64]bool{}
	return syncEach(names, func(file *os.File) error {
		var info unix.Stat_t
		if err := unix.Fstat(int(file.Fd()), &info); err != nil {
			return err
		}
		if synced[info.Dev] {
			return nil
		}
		synced[info.Dev] = true
		return unix.Syncfs(int(file.Fd()))
	})
}

func syncEach(names map[string]bool, sync func(*os.File) error) error {
	for name := range names {
		err := withDir(name, sync)
		if err != nil && !isAbsent(err) && !errors.Is(err, unix.EINVAL) { // not every filesystem can sync a directory
			return failure("writing to", name, err)
		}
	}
	return nil
}
