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

	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/exclude"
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
	case info.IsDir() && len(spec.Substitute) > 0:
		return errSubstituteNeedsFile
	case info.IsDir() && spec.Mode != nil && *spec.Mode&setuid != 0:
		return errors.New("has a setuid mode for a whole directory; give the file that needs it an entry of its own")
	}
	if !info.IsDir() {
		if err := spec.checkNotDirectory(); err != nil {
			return err
		}
	}
	excluded, err := exclude.Compile(spec.Exclude)
	if err != nil {
		return err
	}
	return walker{t, spec, excluded}.add(ctx, localFile{source: spec.Source, info: info, readers: readersOf(info, everyone)}, ".")
}

// localFile is a file, directory or link of a source.
type localFile struct {
	source string
	info   fs.FileInfo
	// readers are those who can get at it from the top of the source.
	readers readers
}

// walker adds one source to a tree.
type walker struct {
	tree     tree
	spec     *Spec
	excluded *exclude.Matcher
}

// add takes a file's path below the top of the source, which is itself ".".
func (w walker) add(ctx context.Context, file localFile, below string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	name := path.Join(w.spec.Path, below)
	// Another entry overrides what is here. Where both are directories, it only adds to it.
	if w.tree[name] == nil {
		found, err := newItem(w.spec, name, file)
		if err != nil {
			return err
		}
		if err := w.tree.add(found); err != nil {
			return err
		}
	}
	if !file.info.IsDir() {
		return nil
	}
	return w.addChildren(ctx, file, below)
}

func (w walker) addChildren(ctx context.Context, directory localFile, below string) error {
	here, err := os.Stat(".")
	if err == nil && os.SameFile(here, directory.info) {
		return fmt.Errorf("would ship Terraform's own working directory, %q, with its state and plugins; "+
			"exclude it, or keep the files in a directory of their own", directory.source)
	}
	children, err := w.readChildren(directory.source, below)
	if err != nil {
		return err
	}
	for _, child := range children {
		// Join would clean the path, which changes the meaning of ".." after a link.
		source := directory.source + string(filepath.Separator) + child
		info, err := os.Lstat(source)
		if err != nil {
			return cannotRead(source, err)
		}
		file := localFile{source: source, info: info, readers: readersOf(info, directory.readers)}
		if err := w.add(ctx, file, path.Join(below, child)); err != nil {
			return err
		}
	}
	return nil
}

// readChildren returns the names in a directory that are not excluded, in order, and stops at the limit.
func (w walker) readChildren(source, below string) ([]string, error) {
	const batch = 1024
	directory, err := os.Open(source)
	if err != nil {
		return nil, cannotRead(source, err)
	}
	defer directory.Close()
	var names []string
	for len(names) <= wire.MaxFiles {
		entries, err := directory.ReadDir(batch)
		if errors.Is(err, io.EOF) {
			slices.Sort(names)
			return names, nil
		}
		if err != nil {
			return nil, cannotRead(source, err)
		}
		for _, entry := range entries {
			// A pattern comes from Terraform, which composes accents. A name that macOS wrote has them apart.
			name := norm.NFC.String(path.Join(below, entry.Name()))
			if !w.excluded.Excludes(name, entry.IsDir()) {
				names = append(names, entry.Name())
			}
		}
	}
	return nil, errTooMany
}

func newItem(spec *Spec, name string, file localFile) (*item, error) {
	source, info := file.source, file.info
	if err := checkPath(name); err != nil {
		return nil, fmt.Errorf("cannot ship %q: its path %w", source, err)
	}
	found := &item{FileEntry: wire.FileEntry{Path: name, Owner: spec.Owner, Group: spec.Group}, spec: spec, localFile: file}
	switch info.Mode().Type() {
	case fs.ModeDir:
		found.Kind = wire.KindDirectory
		found.Mode = found.mode(true)
		found.ModeGiven = spec.Mode != nil && *spec.Mode == found.Mode
		if spec.Purge && name == spec.Path {
			found.Purge, found.Exclude = true, spec.Exclude
		}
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
		found.Kind, found.Size, found.Substitute = wire.KindFile, info.Size(), spec.Substitute
		if found.Size > wire.MaxFileBytes {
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
