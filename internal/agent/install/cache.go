//go:build linux

package install

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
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
		if next.Kind != wire.KindFile || next.Input != "" || next.Size == 0 || next.Size > room && !all || kept[next.SHA256] {
			continue
		}
		l.Cached = append(l.Cached, next.SHA256)
		kept[next.SHA256] = true
		room -= next.Size
		name := filepath.Join(s.dir, cacheDir, next.SHA256)
		_, err := os.Stat(name)
		if err == nil && !from.wasDownloaded(next.SHA256) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			continue
		}
		if err := copyFile(ctx, path.Join(top, next.Path), name, next.Size); err != nil {
			_ = os.Remove(name)
			return
		}
	}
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
