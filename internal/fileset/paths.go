package fileset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Linux's limits.
const (
	maxNameBytes = 255
	maxPathBytes = 4095
)

var (
	errTooMany      = fmt.Errorf("goes past the limit of %d files, directories and links; ship an archive, and unpack it in the script", wire.MaxFiles)
	errNotDirectory = errors.New("names a directory, but is one file; end the path with the file's own name")
)

// cleanPath returns the one spelling of a key of `files`.
func cleanPath(key string) (string, error) {
	clean := path.Clean(key)
	switch {
	case key == "":
		return "", errors.New("has an empty path")
	case slices.Contains(strings.Split(key, "/"), ".."):
		return "", errors.New(`has ".." in its path; write the path without it`)
	case clean == "/":
		return "", errors.New("is the root directory; give each directory or file in it an entry of its own")
	case strings.HasPrefix(key, "~"):
		return "", errors.New(`starts with "~", which is not expanded; write the home directory's path`)
	}
	if err := checkPath(clean); err != nil {
		return "", fmt.Errorf("has a path that %w", err)
	}
	return clean, nil
}

// checkPath refuses what Linux or a manifest's JSON cannot hold.
func checkPath(name string) error {
	switch {
	case !utf8.ValidString(name):
		return errors.New("is not UTF-8")
	case strings.ContainsRune(name, 0):
		return errors.New("holds a NUL character")
	case len(name) > maxPathBytes:
		return fmt.Errorf("is longer than %d bytes", maxPathBytes)
	case slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > maxNameBytes }):
		return fmt.Errorf("has a name longer than %d bytes", maxNameBytes)
	}
	return nil
}

// namesDirectory reports whether a key can only mean a directory.
func namesDirectory(key string) bool { return strings.HasSuffix(key, "/") || path.Base(key) == "." }

// tree holds what is shipped, by path.
type tree map[string]*item

// checkParents refuses an item that is under a file or a link.
func (t tree) checkParents(child *item) error {
	for name := path.Dir(child.Path); name != "/" && name != "."; name = path.Dir(name) {
		parent := t[name]
		switch {
		case parent == nil:
		case parent.Kind == wire.KindDirectory:
			return nil // it gets its own check
		default:
			return fmt.Errorf("puts %q under %q, which is a %s", child.Path, name, parent.Kind)
		}
	}
	return nil
}
