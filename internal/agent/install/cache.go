//go:build linux

package install

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
)

const (
	cacheDir = "cache"
	// maxCachedBytes is how much of a deployment's files with relative paths is kept for its next run.
	maxCachedBytes = 256 << 20
)

// cache keeps copies of a deployment's files with relative paths, as far as it can. A copy is checked when it is used.
// With all there is no limit, which is for a check: it cannot download them.
func (s *Installer) cache(ctx context.Context, l *ledger, items []*item, top string, from *fetcher, all bool) {
	l.Cached = nil
	kept := map[string]bool{}
	room := int64(maxCachedBytes)
	for _, next := range items {
		digest, size := next.SHA256, next.Size
		if next.template != nil {
			digest, size = digestOf(next.template, ""), int64(len(next.template))
		}
		if digest == "" || size == 0 || size > room && !all || kept[digest] {
			continue
		}
		l.Cached = append(l.Cached, digest)
		kept[digest] = true
		room -= size
		name := filepath.Join(s.dir, cacheDir, digest)
		_, err := os.Stat(name)
		if err == nil && !from.wasDownloaded(digest) {
			continue
		}
		if err := next.saveAs(ctx, top, name); err != nil {
			_ = os.Remove(name)
			return
		}
	}
}

// saveAs writes what the store has of an item that is installed under top.
func (i *item) saveAs(ctx context.Context, top, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if i.template != nil {
		return os.WriteFile(name, i.template, 0o600)
	}
	return copyFile(ctx, path.Join(top, i.Path), name, i.Size)
}

func copyFile(ctx context.Context, from, to string, size int64) error {
	in, _, err := openRegular(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(copyUpTo(ctx, out, in, size), out.Close())
}

func (s *Installer) pruneCache() {
	needed := map[string]bool{}
	for _, l := range s.ledgers {
		for _, digest := range l.Cached {
			needed[digest] = needed[digest] || s.isLive(l)
		}
	}
	entries, _ := os.ReadDir(filepath.Join(s.dir, cacheDir)) // most machines have none
	for _, entry := range entries {
		if !needed[entry.Name()] {
			_ = os.Remove(filepath.Join(s.dir, cacheDir, entry.Name()))
		}
	}
}

// localContent says, by digest, where the machine may have that content.
func (s *Installer) localContent() map[string]string {
	local := map[string]string{}
	cache, _ := filepath.EvalSymlinks(filepath.Join(s.dir, cacheDir)) // without one, nothing is found in it
	for _, l := range s.ledgers {
		for name, held := range l.Paths {
			if held.Left.isFile() && held.Left.Key == "" && l.differences[name] == "" {
				local[held.Left.Digest] = name
			}
		}
	}
	for _, l := range s.ledgers { // last, as nobody else changes these
		for _, digest := range l.Cached {
			if s.isLive(l) {
				local[digest] = path.Join(cache, digest)
			}
		}
	}
	return local
}
