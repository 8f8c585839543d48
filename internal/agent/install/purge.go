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
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/exclude"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxStrays limits what one run purges, and what one scan looks at.
const maxStrays = 100_000

var errTooManyStrays = fmt.Errorf("it holds more than %d files that its source lacks; remove or exclude them", maxStrays)

// purgedDir is a directory that is to hold only what its source has. Anything else in it is a stray.
type purgedDir struct {
	// Path is real.
	Path    string   `json:"path"`
	Exclude []string `json:"exclude,omitempty"`

	matcher *exclude.Matcher
}

// purgedDirs returns the entries that have purge, the outer ones first.
func (s *Installer) purgedDirs(entries []wire.FileEntry) (dirs []*purgedDir, err error) {
	paths := &resolver{replaces: func(name string) bool { return isPurged(dirs, name, false) }}
	for _, entry := range entries {
		if !entry.Purge {
			continue
		}
		parent, err := paths.resolve(path.Dir(entry.Path), 0)
		if err != nil {
			return nil, failure("installing", entry.Path, err)
		}
		dir := &purgedDir{Path: path.Join(parent.path, path.Base(entry.Path)), Exclude: entry.Exclude}
		if err := errors.Join(wire.CheckPurge(dir.Path), dir.compile()); err != nil {
			return nil, fmt.Errorf("%s %w", entry.Path, err)
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

func (d *purgedDir) compile() (err error) {
	d.matcher, err = exclude.Compile(d.Exclude)
	return err
}

func (d *purgedDir) excludes(name string, isDir bool) bool {
	return d.matcher.Excludes(strings.TrimPrefix(name, d.Path+"/"), isDir)
}

// isPurged reports whether a path is in a purged directory, and the innermost of those does not exclude it.
func isPurged(dirs []*purgedDir, name string, isDir bool) bool {
	for _, dir := range slices.Backward(dirs) {
		if isBelow(name, dir.Path) {
			return !dir.excludes(name, isDir)
		}
	}
	return false
}

// strayFinder walks a deployment's purged directories.
type strayFinder struct {
	// isOwn reports a path that belongs there.
	isOwn func(name string) bool
	// skips reports a path that is neither a stray nor to be entered.
	skips  func(name string) bool
	others []*ledger
	// boundaries are the directories that no walk enters from above: mounts, purged ones, and the agent's state.
	boundaries map[string]bool
	strays     map[string]bool
}

// findStrays follows no link. It leaves out sockets, pipes and devices, and any directory that holds what is no stray.
func (s *Installer) findStrays(ctx context.Context, l *ledger, dirs []*purgedDir, isOwn, skips func(string) bool) (map[string]bool, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	f := &strayFinder{isOwn: isOwn, skips: skips, boundaries: mountPoints(), strays: map[string]bool{}}
	state, _ := filepath.EvalSymlinks(filepath.Dir(s.dir)) // if it is missing, it needs no care
	f.boundaries[state] = true
	for _, other := range s.ledgers {
		if other != l && s.isLive(other) {
			f.others = append(f.others, other)
		}
	}
	for _, dir := range dirs {
		f.boundaries[dir.Path] = true
	}
	for _, other := range f.others {
		for _, dir := range other.Purged {
			f.boundaries[dir.Path] = true
		}
	}
	for _, dir := range dirs {
		_, err := f.walk(ctx, dir, dir.Path)
		if err != nil && !isAbsent(err) {
			return nil, failure("purging", dir.Path, err)
		}
	}
	return f.strays, nil
}

// walk reports whether a directory holds nothing but strays.
func (f *strayFinder) walk(ctx context.Context, top *purgedDir, dir string) (onlyStrays bool, err error) {
	var entries []fs.DirEntry
	err = withDir(dir, func(file *os.File) (err error) {
		entries, err = file.ReadDir(0)
		return err
	})
	if err != nil {
		return false, err
	}
	onlyStrays = true
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		isStray, err := f.visit(ctx, top, name, entry.Type())
		if err != nil && !isAbsent(err) {
			return false, err
		}
		if isStray {
			f.strays[name] = true
		}
		if len(f.strays) > maxStrays {
			return false, errTooManyStrays
		}
		onlyStrays = onlyStrays && isStray
	}
	return onlyStrays, ctx.Err()
}

func (f *strayFinder) visit(ctx context.Context, top *purgedDir, name string, kind fs.FileMode) (isStray bool, err error) {
	isHeld := f.isOwn(name) || slices.ContainsFunc(f.others, func(other *ledger) bool { return other.Paths[name] != nil })
	if isHeld && !kind.IsDir() {
		return false, nil
	}
	if f.boundaries[name] || f.skips(name) || top.excludes(name, kind.IsDir()) {
		return false, nil
	}
	if !kind.IsDir() {
		return kind.IsRegular() || kind == fs.ModeSymlink, nil
	}
	if isOnAnotherDevice(name) {
		return false, nil
	}
	onlyStrays, err := f.walk(ctx, top, name)
	return onlyStrays && !isHeld, err
}

// newStrays returns the strays that a deployment's run did not leave, without what is inside those.
func (s *Installer) newStrays(ctx context.Context, l *ledger) (outermost []string, err error) {
	isOwn := func(name string) bool { return l.Paths[name] != nil }
	skips := func(name string) bool {
		_, wasLeft := slices.BinarySearch(l.OwnStrays, name)
		return wasLeft || path.Base(name) == pythonCacheDir
	}
	strays, err := s.findStrays(ctx, l, l.Purged, isOwn, skips)
	for name := range strays {
		if !strays[path.Dir(name)] {
			outermost = append(outermost, name)
		}
	}
	slices.Sort(outermost)
	return outermost, err
}
