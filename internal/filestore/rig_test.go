package filestore_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// rig is a project's object store, in memory or real.
type rig struct {
	*testing.T
	// open gives a new process's view of it.
	open    func() store.Store
	machine *http.Client
	signing store.Signing
	// names returns the objects of the shared container.
	names func() []string
}

func inMemory(t *testing.T) (*rig, *memstore.Store) {
	memory := memstore.New()
	names := func() (names []string) {
		for _, path := range memory.Paths() {
			if name := strings.TrimPrefix(path, memstore.Shared+"/"); name != "" {
				names = append(names, name)
			}
		}
		return names
	}
	return &rig{T: t, open: func() store.Store { return memory }, machine: memory.Client(), names: names}, memory
}

// process is one run of the provider. It counts what it sends.
type process struct {
	*filestore.Store
	sent *counter
}

func (r *rig) process() process {
	sent := &counter{Store: r.open()}
	return process{filestore.New(sent), sent}
}

// counter leaves manifests out, as those are not the content of files.
type counter struct {
	store.Store
	mutex           sync.Mutex
	uploads, copies int
	bytes           int64
}

func (c *counter) Upload(ctx context.Context, container, name string, stream store.Stream) error {
	if !strings.Contains(name, ".manifest-") {
		c.mutex.Lock()
		c.uploads++
		c.bytes += stream.Size
		c.mutex.Unlock()
	}
	return c.Store.Upload(ctx, container, name, stream)
}

func (c *counter) Copy(ctx context.Context, container, source, name string, size int64) error {
	c.mutex.Lock()
	c.copies++
	c.mutex.Unlock()
	return c.Store.Copy(ctx, container, source, name, size)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) expectSent(p process, uploads, copies int) {
	r.Helper()
	if p.sent.uploads != uploads || p.sent.copies != copies {
		r.Fatalf("%d uploads and %d copies, want %d and %d", p.sent.uploads, p.sent.copies, uploads, copies)
	}
}

func (r *rig) expectEmpty() {
	r.Helper()
	if left := r.names(); len(left) > 0 {
		r.Fatalf("the store still has %q", left)
	}
}

func (r *rig) container() string {
	r.Helper()
	name, err := r.open().OpenShared(r.Context())
	r.must(err)
	return name
}

func (r *rig) scan(files map[string]any) *fileset.Set {
	r.Helper()
	specs, err := fileset.Parse(files)
	r.must(err)
	set, err := fileset.Scan(r.Context(), specs)
	r.must(err)
	return set
}

// setOf has a file for each text.
func (r *rig) setOf(texts ...string) *fileset.Set {
	files := map[string]any{}
	for i, text := range texts {
		files[fmt.Sprintf("file-%04d", i)] = map[string]any{"content": text}
	}
	return r.scan(files)
}

// many returns these texts, and enough others to need packs.
func many(texts ...string) []string {
	for i := range 140 {
		texts = append(texts, fmt.Sprint("text ", i))
	}
	return texts
}

// large is too large for a pack.
func large(word string) string { return strings.Repeat(word, wire.MaxPackBytes/len(word)+1) }

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func ref(owner filestore.Owner, set *fileset.Set) filestore.Ref {
	return filestore.Ref{Owner: owner, Manifest: set.Digest}
}

// objectWith returns the one object whose name has all of these parts.
func (r *rig) objectWith(parts ...string) string {
	r.Helper()
	names := r.names()
	for _, part := range parts {
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, part) })
	}
	if len(names) != 1 {
		r.Fatalf("the objects with %q are %q", parts, names)
	}
	return names[0]
}

func (r *rig) sign(ref filestore.Ref) (filestore.Link, wire.PackedDownloads) {
	r.Helper()
	signer, err := r.open().SharedSigner(r.Context(), r.signing)
	r.must(err)
	link, err := r.process().Sign(r.Context(), ref, signer, time.Now().Add(30*24*time.Hour))
	r.must(err)
	var downloads wire.PackedDownloads
	if link.Packed {
		r.must(json.Unmarshal([]byte(r.fetch(link.URL)), &downloads))
	} else {
		r.must(json.Unmarshal([]byte(r.fetch(link.URL)), &downloads.Single))
	}
	return link, downloads
}

func (r *rig) fetch(url string) string {
	r.Helper()
	reply, err := r.machine.Get(url)
	r.must(err)
	body, err := io.ReadAll(reply.Body)
	r.must(errors.Join(err, reply.Body.Close()))
	if reply.StatusCode != http.StatusOK {
		r.Fatalf("%s: status %d", reply.Request.URL.Path, reply.StatusCode)
	}
	return string(body)
}

// expectServed plays a machine. It fails unless a run's URLs give just the set's manifest and content.
func (r *rig) expectServed(owner filestore.Owner, set *fileset.Set) filestore.Link {
	r.Helper()
	link, downloads := r.sign(ref(owner, set))
	wanted := map[string]int64{set.Digest: int64(len(set.Encoded))}
	for _, entry := range set.Manifest.Entries {
		if entry.Size > 0 {
			wanted[entry.SHA256] = entry.Size
		}
	}
	take := func(digest, content string) {
		r.Helper()
		if wanted[digest] == 0 || digestOf(content) != digest {
			r.Fatalf("the content %s is not wanted, or has other bytes", digest)
		}
		delete(wanted, digest)
	}
	for digest, url := range downloads.Single {
		take(digest, r.fetch(url))
	}
	for _, pack := range downloads.Packs {
		rest := r.fetch(pack.URL)
		for _, digest := range pack.Contents {
			size := wanted[digest]
			take(digest, rest[:size])
			rest = rest[size:]
		}
		if rest != "" {
			r.Fatalf("a pack has %d bytes of no file", len(rest))
		}
	}
	if len(wanted) > 0 {
		r.Fatalf("%d contents have no download", len(wanted))
	}
	return link
}

// onlyNodes is a project with just these nodes.
func onlyNodes(ids ...string) filestore.NodeExists {
	return func(_ context.Context, id string) (bool, error) { return slices.Contains(ids, id), nil }
}
