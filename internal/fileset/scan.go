package fileset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ErrNoSource is a source that does not exist, which another resource may yet make.
var ErrNoSource = errors.New("does not exist")

// item is an entry of the manifest, and where it comes from.
type item struct {
	wire.FileEntry
	spec *Spec
	// An item with no localFile has content, or an input.
	localFile
	content []byte
	holds   contentKind
}

// Scan reads the sources of specs from Parse. Nothing in the set depends on where the sources are, on their times
// or on the umask. It returns nil for no specs. An error about an entry is an EntryError.
func Scan(ctx context.Context, specs []Spec) (*Set, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	items, listErr := list(ctx, specs)
	if listErr != nil && !errors.Is(listErr, ErrNoSource) {
		return nil, listErr
	}
	if err := hashSources(ctx, items); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkSecrets(items), listErr); err != nil {
		return nil, err
	}
	set := &Set{Manifest: wire.Manifest{Entries: make([]wire.FileEntry, len(items)), OnChange: watchesOf(specs)}, specs: specs, contents: map[string]*item{}}
	for i, item := range items {
		set.Manifest.Entries[i] = item.FileEntry
		set.purges = set.purges || item.Purge
		set.substitutes = set.substitutes || len(item.Substitute) > 0
		set.hasFreeLinks = set.hasFreeLinks || item.isFreeLink()
		if item.SHA256 != "" {
			set.contents[item.SHA256] = item
		}
	}
	if err := set.checkSourceTemplates(items); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(set.Manifest)
	if err != nil {
		return nil, err
	}
	set.Encoded = encoded
	if len(set.Encoded) > wire.MaxManifestBytes {
		return nil, fmt.Errorf("the list of files is larger than %d MiB; ship an archive, and unpack it in the script", wire.MaxManifestBytes>>20)
	}
	set.Digest = digestOf(set.Encoded)
	return set, nil
}

// ScanKnown is Scan for the entries that are known, so that a plan can refuse a bad source before anything is applied.
func ScanKnown(ctx context.Context, specs []Spec) (*Set, error) {
	known := slices.DeleteFunc(slices.Clone(specs), func(spec Spec) bool { return spec.Partial })
	return Scan(ctx, known)
}

// list finds and checks everything that is shipped, and reads no file. A missing source is reported last, so that it
// hides no fault of another entry.
func list(ctx context.Context, specs []Spec) ([]*item, error) {
	// What is deepest comes first, and so overrides what a directory above it has at the same path.
	specs = slices.Clone(specs)
	slices.SortFunc(specs, func(a, b Spec) int { return depth(b.Path) - depth(a.Path) })
	all := tree{}
	var missing error
	for i := range specs {
		err := all.addSpec(ctx, &specs[i])
		switch {
		case errors.Is(err, ErrNoSource):
			missing = &EntryError{specs[i].Key, err}
			all[specs[i].Path] = &item{FileEntry: wire.FileEntry{Path: specs[i].Path, Kind: wire.KindDirectory}, spec: &specs[i]}
		case err != nil:
			return nil, &EntryError{specs[i].Key, err}
		}
	}
	delete(all, ".") // the run's own directory is the agent's to make
	items := slices.SortedFunc(maps.Values(all), func(a, b *item) int { return strings.Compare(a.Path, b.Path) })
	for _, item := range items {
		if err := cmp.Or(all.checkParents(item), ctx.Err()); err != nil {
			return nil, &EntryError{item.spec.Key, err}
		}
	}
	if err := all.checkLinks(items); err != nil {
		return nil, err
	}
	return items, missing
}

func depth(name string) int {
	if name == "." {
		return -1
	}
	return strings.Count(name, "/")
}

func (t tree) addSpec(ctx context.Context, spec *Spec) error {
	switch {
	case spec.Partial:
		return errors.New("is not known yet")
	case spec.Source != "":
		return t.addSource(ctx, spec)
	case spec.Link != "":
		return t.add(&item{spec: spec, FileEntry: wire.FileEntry{
			Path: spec.Path, Kind: wire.KindLink, Target: spec.Link, Owner: spec.Owner, Group: spec.Group,
		}})
	}
	file := &item{spec: spec, content: spec.Content, FileEntry: wire.FileEntry{
		Path: spec.Path, Kind: wire.KindFile, Input: spec.Input, Substitute: spec.Substitute, Owner: spec.Owner, Group: spec.Group,
	}}
	if spec.Input == "" {
		file.SHA256, file.Size = digestOf(spec.Content), int64(len(spec.Content))
	}
	file.Mode = file.mode(false)
	return t.add(file)
}

func (t tree) add(item *item) error {
	t[item.Path] = item
	if len(t) > wire.MaxFiles {
		return errTooMany
	}
	return nil
}

// mode gives an item its mode. A single file gets the entry's mode as it is. In a directory, that mode is the plain
// files': executable files and directories can also be executed by whoever can read them, and only directories get the
// setgid and sticky bits.
func (i *item) mode(executable bool) uint32 {
	mode := uint32(0o644)
	if len(i.Inputs()) > 0 {
		mode = inputFileMode
	}
	if i.spec.Mode != nil {
		mode = *i.spec.Mode
	}
	if i.Kind == wire.KindFile {
		if i.Path == i.spec.Path && i.spec.Mode != nil {
			return mode
		}
		mode &= 0o777
	}
	if executable {
		mode |= mode & 0o444 >> 2
	}
	return mode
}
