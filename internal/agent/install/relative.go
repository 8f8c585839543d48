//go:build linux

package install

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/account"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// maxMemoryBytes is how much of a tmpfs the files with relative paths may take beside a secret one.
	maxMemoryBytes = 16 << 20
	// pageBytes is the least that a file takes there.
	pageBytes = 4 << 10
)

// provide puts the items with relative paths in a new directory, which nobody else can enter yet.
func (r Run) provide(ctx context.Context, items []*item, from *fetcher) (string, error) {
	var size int64
	for _, next := range items {
		size += next.Size + pageBytes
	}
	hasSecret := slices.ContainsFunc(items, func(next *item) bool { return next.secret })
	top, err := r.realDir(hasSecret && size <= maxMemoryBytes)
	memory := top
	if err == nil && hasSecret && size > maxMemoryBytes {
		memory, err = r.realDir(true)
	}
	if err != nil {
		return "", err
	}
	made := map[string]bool{top: true}
	var files []output
	for i, next := range items {
		name := path.Join(top, next.Path)
		err := makeDirs(path.Dir(name), made)
		finish := func(file *os.File) error { return setAccess(file, next.access) }
		switch {
		case err != nil:
		case next.Kind == wire.KindDirectory:
			err = makeDirs(name, made)
		case next.Kind == wire.KindLink:
			err = makeEntry(name, next.state(""))
		case next.secret && memory != top:
			inMemory := path.Join(memory, strconv.Itoa(i))
			files = append(files, output{item: next, path: inMemory, finish: finish})
			err = errors.Join(os.Symlink(inMemory, name), r.giveToUser(ctx, next, memory))
		default:
			files = append(files, output{item: next, path: name, finish: finish})
		}
		if err != nil {
			return "", failure("installing", next.Path, err)
		}
	}
	if err := from.write(ctx, files); err != nil {
		return "", err
	}
	for _, next := range slices.Backward(items) { // last, as a directory's mode may keep the agent out
		if next.Kind == wire.KindDirectory {
			err := withDir(path.Join(top, next.Path), func(dir *os.File) error { return setAccess(dir, next.access) })
			if err != nil {
				return "", failure("installing", next.Path, err)
			}
		}
	}
	return top, nil
}

func (r Run) realDir(inMemory bool) (string, error) {
	name, err := r.MakeDir(inMemory)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// giveToUser lets the user of run_as read a secret that is outside the directory which the hook gives that user.
func (r Run) giveToUser(ctx context.Context, secret *item, dir string) error {
	user := r.Config.Extras().RunAs
	if user == "" {
		return nil
	}
	uid, gid, err := account.Owner(ctx, user, secret.Group)
	if err != nil {
		return err
	}
	if secret.Owner == "" {
		secret.access.UID, secret.access.GID = uint32(uid), uint32(gid)
	}
	secret.access.Mode &^= 0o007
	if secret.Group == "" { // no private directory keeps others from it
		secret.access.Mode &^= 0o070
	}
	return os.Chmod(dir, 0o711)
}

func makeDirs(name string, made map[string]bool) error {
	if made[name] {
		return nil
	}
	made[name] = true
	if err := makeDirs(path.Dir(name), made); err != nil {
		return err
	}
	return makeEntry(name, state{Kind: wire.KindDirectory, access: ownAccess(defaultDirMode)})
}
