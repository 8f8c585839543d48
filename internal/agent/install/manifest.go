//go:build linux

package install

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The limits of Linux.
const (
	maxPathBytes = 4095
	maxNameBytes = 255
	maxLinkHops  = 40
)

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// validate refuses a manifest that could not have come from real files.
func validate(entries []wire.FileEntry) error {
	if len(entries) > wire.MaxFiles {
		return fmt.Errorf("it has %d files, and the limit is %d", len(entries), wire.MaxFiles)
	}
	byPath := make(map[string]*wire.FileEntry, len(entries))
	for i := range entries {
		if i > 0 && entries[i].Path <= entries[i-1].Path {
			return fmt.Errorf("%.200q is out of order, or is there twice", entries[i].Path)
		}
		byPath[entries[i].Path] = &entries[i]
	}
	for _, entry := range entries {
		err := validateEntry(entry)
		if err == nil {
			err = validatePlace(entry, byPath)
		}
		if err != nil {
			return fmt.Errorf("%.200q %w", entry.Path, err)
		}
	}
	return nil
}

func validateEntry(entry wire.FileEntry) error {
	switch {
	case entry.Path != path.Clean(entry.Path) || strings.HasPrefix(entry.Path+"/", "../") || strings.Contains(entry.Path, "\x00"):
		return errors.New("is not a clean path")
	case tooLong(entry.Path):
		return errors.New("is too long")
	case entry.Mode > 0o7777:
		return errors.New("has no valid mode")
	case entry.Kind != wire.KindFile && entry.Input != "":
		return errors.New("has an input, and is not a file")
	case len(entry.Substitute) > 0 && !isTemplate(entry):
		return errors.New("has substitute, and is not a small file of its own")
	case entry.Purge && (entry.Kind != wire.KindDirectory || !isAbsolute(entry)):
		return errors.New("has purge, and is not a directory with an absolute path")
	case entry.Kind == wire.KindDirectory:
	case isTop(entry.Path):
		return errors.New("can only be a directory")
	case entry.Kind == wire.KindLink:
		if entry.Target == "" || strings.Contains(entry.Target, "\x00") || tooLong(entry.Target) {
			return errors.New("is a link whose target is not a path")
		}
	case entry.Kind != wire.KindFile:
		return fmt.Errorf("has the unknown kind %.40q", entry.Kind)
	case entry.Size < 0 || entry.Size > wire.MaxFileBytes:
		return fmt.Errorf("has a size of %d bytes, and the limit is %d", entry.Size, int64(wire.MaxFileBytes))
	case entry.Input == "" && (!digestPattern.MatchString(entry.SHA256) || entry.Size == 0 && entry.SHA256 != digestOf(nil, "")):
		return errors.New("has no valid digest")
	}
	return nil
}

func isTemplate(entry wire.FileEntry) bool {
	isSmall := entry.Size <= wire.MaxSubstitutedBytes && len(entry.Substitute) <= wire.MaxPlaceholders
	return entry.Kind == wire.KindFile && entry.Input == "" && isSmall
}

func tooLong(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxNameBytes {
			return true
		}
	}
	return len(name) > maxPathBytes
}

func isTop(name string) bool { return name == "/" || name == "." }

func validatePlace(entry wire.FileEntry, byPath map[string]*wire.FileEntry) error {
	for dir := path.Dir(entry.Path); !isTop(dir); dir = path.Dir(dir) {
		if parent := byPath[dir]; parent != nil && parent.Kind != wire.KindDirectory {
			return fmt.Errorf("is under %.200q, which is not a directory", dir)
		}
	}
	return nil
}
