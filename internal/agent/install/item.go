//go:build linux

package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/account"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// defaultDirMode is that of a missing parent, and of a shipped directory for which no mode was given.
const defaultDirMode = 0o755

// item is a manifest's entry with its owner and its input looked up.
type item struct {
	wire.FileEntry
	access access
	// content is that of a file from inputs. template is what it was made from, if the entry has Substitute.
	content, template []byte
	secret            bool
	secretPlaces      *secretPlaces
	// parent is a directory that the manifest does not list.
	parent bool
	// forOwners has the owners of what a parent is to hold.
	forOwners []owner
}

type owner struct {
	uid, gid uint32
	// hasOwnGroup says that gid is the user's primary group, and not one that the entry names.
	hasOwnGroup bool
}

// newParent returns the item for the directory that is to hold this one.
func (i *item) newParent() *item {
	entry := wire.FileEntry{Path: i.Path, Kind: wire.KindDirectory, Mode: defaultDirMode}
	parent := &item{FileEntry: entry, access: ownAccess(defaultDirMode), parent: true}
	parent.addOwners(i.forOwners)
	if i.Owner != "" {
		parent.addOwners([]owner{{uid: i.access.UID, gid: i.access.GID, hasOwnGroup: i.Group == ""}})
	}
	return parent
}

func (i *item) addOwners(owners []owner) {
	for _, next := range owners {
		if !slices.Contains(i.forOwners, next) {
			i.forOwners = append(i.forOwners, next)
		}
	}
}

// isSecretAt reports whether a file holds the item's secret already, as when a script used to write it.
func (i *item) isSecretAt(name string, found state) bool {
	const lineEnd = len("\r\n")
	if !i.secret || !found.isFile() || found.Size > i.Size+int64(lineEnd) {
		return false
	}
	file, _, err := openRegular(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, found.Size))
	return err == nil && bytes.Equal(bytes.TrimSpace(content), bytes.TrimSpace(i.content))
}

func ownAccess(mode uint32) access {
	return access{Mode: mode, UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
}

// items looks up what the entries name.
func (r Run) items(ctx context.Context, entries []wire.FileEntry, from *fetcher) ([]*item, error) {
	values := r.inputValues()
	lacksValue := func(input string) bool {
		_, given := values[input]
		return !given
	}
	owners := map[[2]string]access{{}: ownAccess(0)}
	var items []*item
	for _, entry := range entries {
		if entry.Path == "." {
			continue
		}
		inputs := entry.Inputs()
		missing := slices.IndexFunc(inputs, lacksValue)
		if missing >= 0 && r.isDelete() {
			r.Note(fmt.Sprintf("%s is left out, as this DELETE has no value for the input %q", entry.Path, inputs[missing]))
			continue
		}
		if missing >= 0 {
			return nil, fmt.Errorf("%s is to hold the input %q, which has no value", entry.Path, inputs[missing])
		}
		next := &item{FileEntry: entry, secret: slices.ContainsFunc(inputs, r.IsSecret)}
		if next.isFromInputs() {
			if err := next.fillIn(ctx, values, from); err != nil {
				return nil, failure("installing", entry.Path, err)
			}
			next.secretPlaces = next.findSecrets(values, r.IsSecret)
		}
		names := [2]string{entry.Owner, entry.Group}
		if _, known := owners[names]; !known {
			uid, gid, err := account.Owner(ctx, entry.Owner, entry.Group)
			if errors.Is(err, account.ErrUnknown) {
				err = fmt.Errorf("%w; files are installed before the script runs, so make it in an earlier deployment", err)
			}
			if err != nil {
				return nil, fmt.Errorf("finding the owner of %s: %w", entry.Path, err)
			}
			owners[names] = access{UID: uint32(uid), GID: uint32(gid)}
		}
		next.access = owners[names]
		if entry.Kind != wire.KindLink {
			next.access.Mode = entry.Mode
		}
		items = append(items, next)
	}
	return items, nil
}

// inputValues leaves out those that are null.
func (r Run) inputValues() map[string]string {
	values := map[string]string{}
	for _, input := range r.Config.Inputs {
		delete(values, input.Name)
		if len(input.Value) > 0 && string(input.Value) != "null" {
			values[input.Name] = wire.Text(input.Value)
		}
	}
	return values
}

func isAbsolute(entry wire.FileEntry) bool { return path.IsAbs(entry.Path) }

// state returns what the item is to be. key is for the digest of an input's value.
func (i *item) state(key string) state {
	wanted := state{Kind: i.Kind, access: i.access}
	switch {
	case i.Kind == wire.KindLink:
		wanted.Target = i.Target
	case i.isFromInputs():
		wanted.Digest, wanted.Key, wanted.Size = digestOf(i.content, key), key, i.Size
	case i.Kind == wire.KindFile:
		wanted.Digest, wanted.Size = i.SHA256, i.Size
	}
	return wanted
}

func (i *item) asksForMode() bool   { return i.ModeGiven || i.Mode != defaultDirMode }
func (i *item) asksForAccess() bool { return i.asksForMode() || i.Owner != "" || i.Group != "" }

// over returns the access for a directory that was there before. Only what the config asks for replaces what it had,
// so that shipping a tree to /etc or /tmp leaves those as they are.
func (i *item) over(before access) access {
	if i.asksForMode() {
		before.Mode = i.Mode
	}
	if i.Owner != "" {
		before.UID = i.access.UID
	}
	if i.Owner != "" || i.Group != "" {
		before.GID = i.access.GID
	}
	return before
}
