package atomicfile

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createUnnamed returns nil if the file system has no such files, or if giveName could not work for want of /proc.
func createUnnamed(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(pathInProc(file)); err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

// giveName chooses a temporary name, as a link cannot replace a file.
func giveName(file *os.File, dir string) (string, error) {
	name := filepath.Join(dir, draftPrefix+rand.Text())
	if err := unix.Linkat(unix.AT_FDCWD, pathInProc(file), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW); err != nil {
		return "", &fs.PathError{Op: "link", Path: name, Err: err}
	}
	return name, nil
}

func pathInProc(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }
