//go:build linux

package install

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// resolver finds where a directory really is. It follows only links that no other user can have made or moved.
type resolver struct {
	// replaces reports a link that the run is going to replace, and so must not follow.
	replaces func(name string) bool
	known    map[string]place
}

// resolverFor returns the resolver for a deployment's entries. It does not follow the deployment's own links, those in a
// purged directory, or one that a destroyed deployment has left where the entries have a directory.
func (s *Installer) resolverFor(id string, entries []wire.FileEntry) *resolver {
	purged, _ := s.purgedDirs(entries) // installing them says what is wrong
	isDirectory := map[string]bool{}
	for _, entry := range entries {
		if entry.Kind == wire.KindDirectory {
			isDirectory[entry.Path] = true
		}
	}
	return &resolver{replaces: func(name string) bool {
		for _, l := range s.ledgers {
			held := l.Paths[name]
			if id != "" && held != nil && !held.IsDir && (l.ID == id || !s.isLive(l) && isDirectory[name]) {
				return true
			}
		}
		return isPurged(purged, name, false)
	}}
}

// realPath returns where an absolute entry goes.
func (r *resolver) realPath(entry wire.FileEntry) (string, error) {
	if entry.Kind == wire.KindDirectory {
		at, err := r.resolve(entry.Path, 0)
		return at.path, err
	}
	at, err := r.resolve(path.Dir(entry.Path), 0)
	return path.Join(at.path, path.Base(entry.Path)), err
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
	case found.isLink() && !r.replaces(here.path):
		if parent.shared || !isTrusted(found.UID) || hasOtherNames(here.path) {
			return place{}, fmt.Errorf("%s is a link that a user other than root may have put there, so it is not followed; "+
				"remove it, or use the path that it leads to", here.path)
		}
		here, err = r.follow(parent, found.Target, hops+1)
		if err != nil {
			return place{}, err
		}
	}
	if r.known == nil {
		r.known = map[string]place{}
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
		at, err = r.resolve(path.Join(at.path, name), hops)
		if err != nil {
			return place{}, err
		}
	}
	return at, nil
}

func isTrusted(uid uint32) bool { return uid == 0 || int(uid) == os.Geteuid() }

// hasOtherNames finds a hard link to one of root's links, which some kernels let anyone make in /tmp.
func hasOtherNames(name string) bool {
	var info unix.Stat_t
	err := unix.Lstat(path.Dir(name), &info)
	if err == nil && info.Mode&0o022 == 0 {
		return false
	}
	return hasManyNames(name)
}
