//go:build linux

package install

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// checkObstacles finds what would stop a step, so that the run can fail before it has changed any file.
func (c *change) checkObstacles() error {
	mounts, checked := mountPoints(), map[string]bool{}
	for _, next := range c.Steps {
		if err := next.checkObstacles(mounts, checked); err != nil {
			return next.failure(err)
		}
	}
	return nil
}

func (s *step) checkObstacles(mounts, checkedDirs map[string]bool) error {
	if s.Access != nil {
		return checkChangeable(s.Path)
	}
	if s.Staged == "" && !s.Remove || s.Remove && s.found.isDir() && mounts[s.Path] { // a directory that cannot go just stays
		return nil
	}
	dir := path.Dir(s.Path)
	if s.Staged != "" {
		dir = path.Dir(path.Dir(s.Staged))
	}
	if !checkedDirs[dir] {
		checkedDirs[dir] = true
		if err := checkWritable(dir); err != nil {
			return err
		}
	}
	if !s.found.exists() {
		return nil
	}
	if mounts[s.Path] {
		return errors.New("it is a mount point, which cannot be replaced or removed")
	}
	return checkFlags(s.Path)
}

func checkWritable(dir string) error {
	if err := checkChangeable(dir); err != nil {
		return err
	}
	if errors.Is(unix.Access(dir, unix.W_OK), unix.EACCES) {
		return fmt.Errorf("the agent may not write in %s", dir)
	}
	return nil
}

func checkChangeable(dir string) error {
	var filesystem unix.Statfs_t
	err := unix.Statfs(dir, &filesystem)
	if err == nil && filesystem.Flags&unix.ST_RDONLY != 0 {
		return fmt.Errorf("%s is on a read-only filesystem", dir)
	}
	return checkFlags(dir)
}

func checkFlags(name string) error {
	var info unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, name, unix.AT_SYMLINK_NOFOLLOW, 0, &info); err != nil {
		return nil // an old kernel cannot say, and the step itself then fails
	}
	if info.Attributes&unix.STATX_ATTR_IMMUTABLE != 0 {
		return fmt.Errorf("%s is immutable; chattr -i undoes that", name)
	}
	if info.Attributes&unix.STATX_ATTR_APPEND != 0 {
		return fmt.Errorf("%s is append-only; chattr -a undoes that", name)
	}
	return nil
}

// mountPoints includes bind mounts, which have no device number of their own.
func mountPoints() map[string]bool {
	const mountPointField = 4
	table, _ := os.ReadFile("/proc/thread-self/mountinfo") // without /proc, only device numbers tell
	points := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		fields := strings.Split(line, " ")
		if len(fields) > mountPointField {
			points[unescapeMountPoint(fields[mountPointField])] = true
		}
	}
	return points
}

// unescapeMountPoint reads the three octal digits that follow each backslash.
func unescapeMountPoint(text string) string {
	parts := strings.Split(text, `\`)
	name := []byte(parts[0])
	for _, part := range parts[1:] {
		digits := part[:min(3, len(part))]
		char, _ := strconv.ParseUint(digits, 8, 8) // the kernel writes no other form
		name = append(name, byte(char))
		name = append(name, part[len(digits):]...)
	}
	return string(name)
}

func isOnAnotherDevice(dir string) bool {
	var own, parent unix.Stat_t
	err := errors.Join(unix.Lstat(dir, &own), unix.Lstat(path.Dir(dir), &parent))
	return err != nil || own.Dev != parent.Dev
}
