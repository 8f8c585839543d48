package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const setuid = 0o4000

// addSource adds a local file or directory. A source that is itself a link is followed.
func (t tree) addSource(ctx context.Context, spec *Spec) error {
	info, err := os.Stat(spec.Source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("has the source %q, which %w", spec.Source, ErrNoSource)
	case err != nil:
		return cannotRead(spec.Source, err)
	case !info.IsDir() && namesDirectory(spec.Key):
		return errNotDirectory
	case info.IsDir() && spec.Mode != nil && *spec.Mode&setuid != 0:
		return errors.New("has a setuid mode for a whole directory; give the file that needs it an entry of its own")
	}
	return t.walk(ctx, spec, spec.Path, spec.Source, info)
}

func (t tree) walk(ctx context.Context, spec *Spec, name, source string, info fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Another entry overrides what is here. Where both are directories, it only adds to it.
	if t[name] == nil {
		found, err := newItem(spec, name, source, info)
		if err != nil {
			return err
		}
		if err := t.add(found); err != nil {
			return err
		}
	}
	if !info.IsDir() {
		return nil
	}
	if here, err := os.Stat("."); err == nil && os.SameFile(here, info) {
		return fmt.Errorf("would ship Terraform's own working directory, %q, with its state and plugins; keep the files in a directory of their own", source)
	}
	children, err := readNames(source)
	if err != nil {
		return err
	}
	for _, child := range children {
		// Join would clean the path, which changes the meaning of ".." after a link.
		local := source + string(filepath.Separator) + child
		info, err := os.Lstat(local)
		if err != nil {
			return cannotRead(local, err)
		}
		if err := t.walk(ctx, spec, path.Join(name, child), local, info); err != nil {
			return err
		}
	}
	return nil
}

// readNames lists a directory in order, and stops at the limit.
func readNames(source string) ([]string, error) {
	directory, err := os.Open(source)
	if err != nil {
		return nil, cannotRead(source, err)
	}
	defer directory.Close()
	names, err := directory.Readdirnames(wire.MaxFiles + 1)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, cannotRead(source, err)
	case len(names) > wire.MaxFiles:
		return nil, errTooMany
	}
	slices.Sort(names)
	return names, nil
}

func newItem(spec *Spec, name, source string, info fs.FileInfo) (*item, error) {
	if err := checkPath(name); err != nil {
		return nil, fmt.Errorf("cannot ship %q: its path %w", source, err)
	}
	found := &item{FileEntry: wire.FileEntry{Path: name, Owner: spec.Owner, Group: spec.Group}, spec: spec, source: source, info: info}
	switch info.Mode().Type() {
	case fs.ModeDir:
		found.Kind = wire.KindDirectory
		found.Mode = found.mode(true)
		found.ModeGiven = spec.Mode != nil && *spec.Mode == found.Mode
	case fs.ModeSymlink:
		target, err := os.Readlink(source)
		if err != nil {
			return nil, cannotRead(source, err)
		}
		found.Kind, found.Target = wire.KindLink, filepath.ToSlash(target)
		if err := checkPath(found.Target); err != nil {
			return nil, fmt.Errorf("cannot ship the link %q: its target %w", source, err)
		}
		if filepath.VolumeName(target) != "" {
			return nil, fmt.Errorf("has the link %q, which names a drive; make it relative", source)
		}
	case 0:
		if found.Kind, found.Size = wire.KindFile, info.Size(); found.Size > wire.MaxFileBytes {
			return nil, fmt.Errorf("cannot ship %q: it has %d bytes, and the limit is %d GiB for a file", source, found.Size, wire.MaxFileBytes>>30)
		}
	default:
		return nil, fmt.Errorf("cannot ship %q: it is a socket, pipe or device, not a file, directory or link", source)
	}
	return found, nil
}

func cannotRead(source string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read %q: %w", source, err)
}
