//go:build linux

package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A copy keeps what a step would destroy and no run has made: a file that has changed since its run, or a stray.
// Unlike a backup it is never put back. Each run's copies are in one directory, under their full paths.

const (
	copiesDir = "copies"
	// namedCopies is how many copies a notice names.
	namedCopies = 10
)

// maxCopyBytes limits all the copies together. Tests lower it.
var maxCopyBytes int64 = 4 << 30

// guard says what a step may destroy without a copy.
type guard struct {
	// left is how a run left the path. It is nothing for a stray.
	left   state
	secret bool
}

func (s *Installer) newCopiesDir(token string) (string, error) {
	if err := journal.MakeDir(s.dir); err != nil {
		return "", err
	}
	state, err := filepath.EvalSymlinks(s.dir)
	return path.Join(state, copiesDir, time.Now().UTC().Format("20060102T150405.000Z-")+token[:4]), err
}

// findChanged marks the steps that need a copy. It looks anew, as the downloads may have taken long.
func (c *change) findChanged(ctx context.Context) (size int64, err error) {
	for _, next := range c.Steps {
		if next.guard == nil || isBytecode(next.Path) {
			continue
		}
		found, err := observe(ctx, next.Path, next.guard.left)
		if err != nil {
			return 0, failure("reading", next.Path, err)
		}
		if !found.isFile() && !found.isLink() {
			continue
		}
		next.checked = found
		if found.isAsLeft(next.guard.left) || next.bringsSame(ctx, found) {
			continue
		}
		if next.guard.secret {
			next.Notice = printable(next.Path) + " was not as a run had left it. It held a secret, so no copy of it is kept."
			continue
		}
		next.Copied = true
		size += found.Size + pageBytes
	}
	return size, nil
}

// isAsLeft is sameContent, except for a file that was too large for a digest.
func (s state) isAsLeft(left state) bool {
	if left.isFile() && left.Digest == "" {
		return s.stamp == left.stamp
	}
	return s.sameContent(left)
}

// bringsSame reports whether the step installs just what it replaces, as when an edit by hand was also made in the source.
func (s *step) bringsSame(ctx context.Context, found state) bool {
	if s.item == nil || found.Kind != s.item.Kind {
		return false
	}
	wanted := s.After.Left
	if found.isLink() || found.Size != wanted.Size {
		return found.isLink() && found.Target == wanted.Target
	}
	measured, err := measure(ctx, s.Path, wanted.Key)
	return err == nil && measured.sameContent(wanted)
}

// takeCopies keeps what the change would destroy.
func (s *Installer) takeCopies(ctx context.Context, c *change) error {
	size, err := c.findChanged(ctx)
	if err != nil || size == 0 {
		return err
	}
	if err := makeRoom(path.Dir(c.Copies), size); err != nil {
		names := c.copiedPaths()
		return fmt.Errorf("nothing was changed, as %s must be copied first, and %w; move what is worth keeping elsewhere, and apply again",
			countPaths(names), err)
	}
	dirs := map[string]bool{path.Dir(path.Dir(c.Copies)): true}
	for _, name := range c.copiedPaths() {
		err := makePrivateDirs(path.Dir(c.Copies+name), dirs)
		if err == nil {
			err = keepCopy(ctx, name, c.Copies+name)
		}
		if err != nil {
			return failure("copying", name, err)
		}
	}
	return syncDirs(dirs)
}

func (c *change) copiedPaths() (names []string) {
	for _, next := range c.Steps {
		if next.Copied {
			names = append(names, next.Path)
		}
	}
	return names
}

func countPaths(names []string) string {
	if len(names) == 1 {
		return printable(names[0])
	}
	return fmt.Sprintf("%s and %d more", printable(names[0]), len(names)-1)
}

// makeRoom removes the oldest copies until new ones fit. All together may take half of the room that the disk has for them.
func makeRoom(dir string, needed int64) error {
	var filesystem unix.Statfs_t
	if err := unix.Statfs(path.Dir(dir), &filesystem); err != nil {
		return err
	}
	runs, _ := os.ReadDir(dir) // there may be none. They are sorted by name, and so by age.
	sizes, used := make([]int64, len(runs)), int64(0)
	for i, run := range runs {
		sizes[i] = sizeOfCopies(path.Join(dir, run.Name()))
		used += sizes[i]
	}
	free := int64(filesystem.Bavail * uint64(filesystem.Bsize))
	room := min(maxCopyBytes, (free+used)/2)
	if needed > room {
		return fmt.Errorf("that takes %d bytes, while %s has room for %d", needed, dir, room)
	}
	for i := 0; used+needed > room; i++ {
		if err := os.RemoveAll(path.Join(dir, runs[i].Name())); err != nil {
			return err
		}
		used -= sizes[i]
	}
	return nil
}

func sizeOfCopies(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is not counted
		if err != nil || entry.IsDir() {
			return nil
		}
		size += pageBytes
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

func makePrivateDirs(name string, made map[string]bool) error {
	if made[name] {
		return nil
	}
	made[name] = true
	if err := makePrivateDirs(path.Dir(name), made); err != nil {
		return err
	}
	err := inParent(name, func(parent dir, base string) error { return unix.Mkdirat(int(parent), base, 0o700) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// keepCopy makes a hard link where it can, so that the copy also gets what a program writes until it closes the file.
func keepCopy(ctx context.Context, name, to string) error {
	if !hasManyNames(name) {
		if err := hardLink(name, to); err == nil {
			return nil
		}
	}
	found, err := look(name)
	if err != nil {
		return err
	}
	if found.Kind == wire.KindLink {
		return makeEntry(to, found)
	}
	in, found, err := openRegular(name)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := create(to)
	if err != nil {
		return err
	}
	err = copyUpTo(ctx, out, in, found.Size)
	if err == nil {
		_ = setAccess(out, found.access) // only root can give a file away
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

func hasManyNames(name string) bool {
	var info unix.Stat_t
	err := unix.Lstat(name, &info)
	return err != nil || info.Nlink > 1
}

// keepCopies returns the notice about a change's copies. It drops those that are still the very file, whose step was not taken.
func (c *change) keepCopies() string {
	var kept []string
	for _, name := range c.copiedPaths() {
		original, originalErr := os.Lstat(name)
		copied, copiedErr := os.Lstat(c.Copies + name)
		if originalErr == nil && copiedErr == nil && os.SameFile(original, copied) {
			_ = unlink(c.Copies+name, false) // else it only takes room
			continue
		}
		kept = append(kept, name)
	}
	if len(kept) == 0 {
		_ = os.RemoveAll(c.Copies) // at most it has empty directories
		return ""
	}
	if len(kept) == 1 {
		return fmt.Sprintf("%s was not as a run had left it, so the machine keeps a copy: %s", printable(kept[0]), printable(c.Copies+kept[0]))
	}
	lines := []string{fmt.Sprintf("These files were not as a run had left them, so the machine keeps copies, under %s:", c.Copies)}
	for _, name := range kept[:min(len(kept), namedCopies)] {
		lines = append(lines, "  "+printable(name))
	}
	if len(kept) > namedCopies {
		lines = append(lines, fmt.Sprintf("  and %d more", len(kept)-namedCopies))
	}
	return strings.Join(lines, "\n")
}
