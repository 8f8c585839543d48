//go:build linux

package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// packsInMemory has room for the packs that are being written out, and for packsAhead.
	packsInMemory = 10
	packsAhead    = 3
)

// packs are a run's objects that each hold several small files. Only the latest few are kept in memory.
type packs struct {
	all []*pack
	// places is by the SHA-256 of a file.
	places map[string]packedFile

	mutex  sync.Mutex
	loaded []*pack
}

type pack struct {
	url   string
	files []packedFile
	size  int64
	// wanted is set once one of its files has been asked for.
	wanted  atomic.Bool
	loading sync.Mutex
	body    atomic.Pointer[[]byte]
}

// packedFile is where a content lies.
type packedFile struct {
	digest     string
	pack       int
	start, end int64
}

// arrange works out where each file lies.
func (p *packs) arrange(offered []wire.Pack, entries []wire.FileEntry) error {
	sizes := map[string]int64{}
	for _, entry := range entries {
		if entry.Kind == wire.KindFile {
			sizes[entry.SHA256] = entry.Size
		}
	}
	p.places = map[string]packedFile{}
	for i, given := range offered {
		made := &pack{url: given.URL}
		for _, digest := range given.Contents {
			if sizes[digest] == 0 {
				return fmt.Errorf("a pack has the content %.64q, which no file has", digest)
			}
			file := packedFile{digest: digest, pack: i, start: made.size, end: made.size + sizes[digest]}
			made.files = append(made.files, file)
			made.size = file.end
			p.places[digest] = file
		}
		if made.size > wire.MaxPackBytes {
			return fmt.Errorf("a pack has %d bytes, and the limit is %d", made.size, wire.MaxPackBytes)
		}
		p.all = append(p.all, made)
	}
	return nil
}

// fromPack returns a file's content, which the caller must not change.
func (f *fetcher) fromPack(ctx context.Context, digest string) ([]byte, error) {
	file, packed := f.packs.places[digest]
	if !packed {
		return nil, errors.New("the run has no download for it")
	}
	from := f.packs.all[file.pack]
	wantedBefore := from.wanted.Swap(true)
	if !wantedBefore {
		f.readAhead(ctx, file.pack)
	}
	body, err := f.loadPack(ctx, from)
	if err != nil {
		return nil, err
	}
	return body[file.start:file.end], nil
}

// readAhead starts on the next packs once two in a row are wanted, so that a change to one file fetches only one.
func (f *fetcher) readAhead(ctx context.Context, at int) {
	all := f.packs.all
	if at == 0 || !all[at-1].wanted.Load() {
		return
	}
	for _, next := range all[at+1 : min(at+1+packsAhead, len(all))] {
		go func() { _, _ = f.loadPack(ctx, next) }() // whoever needs it tries again
	}
}

func (f *fetcher) loadPack(ctx context.Context, wanted *pack) ([]byte, error) {
	wanted.loading.Lock()
	defer wanted.loading.Unlock()
	if body := wanted.body.Load(); body != nil {
		return *body, nil
	}
	buffer := bytes.NewBuffer(make([]byte, 0, wanted.size))
	isSound := func(string) bool { return wanted.matches(buffer.Bytes()) }
	if err := f.get(ctx, web.Request{URL: wanted.url, Limit: wanted.size}, emptying(buffer), isSound); err != nil {
		return nil, err
	}
	body := buffer.Bytes()
	f.packs.keep(wanted, body)
	return body, nil
}

func (p *pack) matches(body []byte) bool {
	if int64(len(body)) != p.size {
		return false
	}
	for _, file := range p.files {
		sum := sha256.Sum256(body[file.start:file.end])
		if hex.EncodeToString(sum[:]) != file.digest {
			return false
		}
	}
	return true
}

func (p *packs) keep(latest *pack, body []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	latest.body.Store(&body)
	p.loaded = append(p.loaded, latest)
	if len(p.loaded) > packsInMemory {
		p.loaded[0].body.Store(nil)
		p.loaded = p.loaded[1:]
	}
}
