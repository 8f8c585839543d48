//go:build linux

// Package readfile reads a file as root, by a path that other users may control in part.
package readfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
)

// maxLinks is Linux's own limit.
const maxLinks = 40

// Read returns a regular file of at most limit bytes. A link that belongs to another user than root or the caller
// must lead to a file of that user's, or else anyone who can write to a directory on the way could have any file read.
// An error never holds the content.
func Read(ctx context.Context, path string, limit int64) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() { // nothing can interrupt a call to a file system that hangs
		file, err := open(path)
		if err == nil {
			stop := context.AfterFunc(ctx, func() { _ = file.Close() }) // some files of /proc wait for content
			content, err = bounded.ReadAll(file, limit)
			stop()
			_ = file.Close()
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errors.New("its file system did not answer in time")
	case err := <-done:
		if errors.Is(err, bounded.ErrTooLarge) {
			err = fmt.Errorf("it is %w", err)
		}
		return content, err
	}
}

// link is a symbolic link that a walk has followed.
type link struct {
	path  string
	owner uint32
}

// walk follows a path one name at a time, holding each directory open, so that what it checks is what it opens.
type walk struct {
	dir int
	// dirPath is for messages.
	dirPath string
	links   []link
}

func open(path string) (*os.File, error) {
	if !filepath.IsAbs(path) {
		return nil, errors.New("the path is not absolute")
	}
	w := &walk{dir: unix.AT_FDCWD}
	defer func() { w.enter(unix.AT_FDCWD, "") }()
	for names := split(path); ; {
		name := names[0]
		names = names[1:]
		here := filepath.Join(w.dirPath, name)
		// O_PATH opens nothing: a pipe does not block, and a device does not notice.
		entry, stat, err := w.openEntry(name, unix.O_PATH)
		if errors.Is(err, unix.ENOENT) {
			return nil, fmt.Errorf("%s does not exist", here)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", here, err)
		}
		kind := stat.Mode & unix.S_IFMT
		if kind == unix.S_IFDIR && len(names) > 0 {
			w.enter(entry, here)
			continue
		}
		var target string
		if kind == unix.S_IFLNK {
			target, err = w.follow(entry, link{here, stat.Uid})
		}
		_ = unix.Close(entry)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", here, err)
		case kind == unix.S_IFLNK:
			names = append(split(target), names...)
		case len(names) > 0:
			return nil, fmt.Errorf("%s is not a directory", here)
		default:
			if err := w.check(here, stat); err != nil {
				return nil, err
			}
			return w.openFile(name, here)
		}
	}
}

// split returns a path's names, of which the first is "/" if it is absolute. An empty name becomes ".".
func split(path string) []string {
	names := strings.Split(path, "/")
	for i, name := range names {
		if name == "" && i == 0 {
			names[i] = "/"
		} else if name == "" {
			names[i] = "."
		}
	}
	return names
}

func (w *walk) enter(dir int, path string) {
	if w.dir != unix.AT_FDCWD {
		_ = unix.Close(w.dir)
	}
	w.dir, w.dirPath = dir, path
}

func (w *walk) openEntry(name string, flags int) (fd int, stat unix.Stat_t, err error) {
	fd, err = unix.Openat(w.dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, stat, err
	}
	if err = unix.Fstat(fd, &stat); err != nil {
		_ = unix.Close(fd)
	}
	return fd, stat, err
}

// follow notes a link, and returns its target.
func (w *walk) follow(fd int, found link) (string, error) {
	w.links = append(w.links, found)
	if len(w.links) > maxLinks {
		return "", unix.ELOOP
	}
	buffer := make([]byte, unix.PathMax)
	size, err := unix.Readlinkat(fd, "", buffer)
	if err != nil {
		return "", err
	}
	if buffer[0] == '/' {
		w.dirPath = ""
	}
	return string(buffer[:size]), nil
}

// openFile checks again, as the file may have been replaced meanwhile.
func (w *walk) openFile(name, path string) (*os.File, error) {
	fd, stat, err := w.openEntry(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := w.check(path, stat); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

var otherKinds = map[uint32]string{
	unix.S_IFDIR: "a directory", unix.S_IFIFO: "a named pipe", unix.S_IFSOCK: "a socket", unix.S_IFCHR: "a device", unix.S_IFBLK: "a device",
}

// check refuses what the walk has ended at, unless it may be read.
func (w *walk) check(path string, stat unix.Stat_t) error {
	if kind, other := otherKinds[stat.Mode&unix.S_IFMT]; other {
		return fmt.Errorf("%s is %s, not a regular file", path, kind)
	}
	for _, link := range w.links {
		if link.owner != 0 && link.owner != uint32(os.Geteuid()) && link.owner != stat.Uid {
			return fmt.Errorf("the link %s belongs to user %d, and leads to %s, which does not. If that is the file you mean, give its own path",
				link.path, link.owner, path)
		}
	}
	return nil
}
