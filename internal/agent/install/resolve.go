//go:build linux

package install

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// resolver finds where a directory really is. It follows only links that no other user can have made or moved.
type resolver struct {
	// isOurs reports a link that the run is going to replace, and so must not follow.
	isOurs func(name string) bool
	known  map[string]place
}

// place is a path without links. Its end need not exist.
type place struct {
	path string
	// existing is the longest start of path that is a directory now.
	existing string
	// shared is set if another user could rename something on the way to it, or in it.
	shared bool
}

func (r *resolver) resolve(name string, hops int) (place, error) {
	if name == "/" {
		return place{path: "/", existing: "/"}, nil
	}
	if known, found := r.known[name]; found {
		return known, nil
	}
	parent, err := r.resolve(path.Dir(name), hops)
	if err != nil {
		return place{}, err
	}
	here := place{path: path.Join(parent.path, path.Base(name)), existing: parent.existing, shared: parent.shared}
	found, err := look(here.path)
	switch {
	case err != nil:
		return place{}, failure("reading", here.path, err)
	case found.isDir():
		othersMayRename := found.Mode&0o022 != 0 && found.Mode&unix.S_ISVTX == 0
		here.existing, here.shared = here.path, here.shared || !isTrusted(found.UID) || othersMayRename
	case found.isLink() && !r.isOurs(here.path):
		if parent.shared || !isTrusted(found.UID) || hasOtherNames(here.path) {
			return place{}, fmt.Errorf("%s is a link that a user other than root may have put there, so it is not followed; "+
				"remove it, or use the path that it leads to", here.path)
		}
		if here, err = r.follow(parent, found.Target, hops+1); err != nil {
			return place{}, err
		}
	}
	r.known[name] = here
	return here, nil
}

func (r *resolver) follow(at place, target string, hops int) (_ place, err error) {
	if hops > maxLinkHops {
		return place{}, errors.New("its path has a loop of links")
	}
	if path.IsAbs(target) {
		at = place{path: "/", existing: "/"}
	}
	for name := range strings.SplitSeq(target, "/") {
		if at, err = r.resolve(path.Join(at.path, name), hops); err != nil {
			return place{}, err
		}
	}
	return at, nil
}

func isTrusted(uid uint32) bool { return uid == 0 || int(uid) == os.Geteuid() }

// hasOtherNames finds a hard link to one of root's links, which some kernels let anyone make in /tmp.
func hasOtherNames(name string) bool {
	var info unix.Stat_t
	if unix.Lstat(path.Dir(name), &info) == nil && info.Mode&0o022 == 0 {
		return false
	}
	return unix.Lstat(name, &info) != nil || info.Nlink > 1
}
