//go:build acceptance

package filestore_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
)

// meddler sees a request before the store does. It may hold it up, change it, or answer in the store's place.
type meddler func(w http.ResponseWriter, r *http.Request) (answered bool)

// pipeline is one provider process, with a proxy of its own in front of the real store.
type pipeline struct {
	*filestore.Store
	mu     sync.Mutex
	calls  []string
	meddle meddler
}

func newPipeline(t *testing.T, project *acctest.Project, meddle meddler) *pipeline {
	p := &pipeline{meddle: meddle}
	store := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.StorePort(t))})
	store.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.calls = append(p.calls, callOf(r))
		p.mu.Unlock()
		if p.meddle == nil || !p.meddle(w, r) {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	cloud := openstack.NewCloud(project.Options(map[string]string{openstack.ObjectStore: server.URL + project.AccountPath()}))
	p.Store = filestore.New(swiftstore.New(cloud, ""))
	return p
}

// callOf gives "PUT object", or "LIST prefix".
func callOf(r *http.Request) string {
	if r.URL.Query().Has("prefix") {
		return "LIST " + r.URL.Query().Get("prefix")
	}
	return r.Method + " " + path.Base(r.URL.Path)
}

func (p *pipeline) count(prefix string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(p.calls), func(call string) bool { return !strings.HasPrefix(call, prefix) }))
}

// gate holds up the calls that start with prefix until it is opened.
func gate(t *testing.T, prefix string) (meddle meddler, reached <-chan struct{}, open func()) {
	arrived, opened := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	return func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(callOf(r), prefix) {
			arrive()
			select {
			case <-opened:
			case <-t.Context().Done():
			}
		}
		return false
	}, arrived, func() { close(opened) }
}

func inBackground(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}

func scan(t *testing.T, files map[string]any) *fileset.Set {
	t.Helper()
	specs, err := fileset.Parse(files)
	acctest.Must(t, err)
	set, err := fileset.Scan(t.Context(), specs)
	acctest.Must(t, err)
	return set
}

// setOf has a file for each text.
func setOf(t *testing.T, texts ...string) *fileset.Set {
	files := map[string]any{}
	for i, text := range texts {
		files[fmt.Sprint("file-", i)] = map[string]any{"content": text}
	}
	return scan(t, files)
}

// numbered returns more texts than the store is asked about one by one.
func numbered(more ...string) []string {
	for i := range 12 {
		more = append(more, fmt.Sprint("text ", i))
	}
	return more
}

func objectOf(text string) string {
	return filestore.ContentObject(fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
}

// expectContent fails unless the store has these sets with the right bytes, and no other content.
func expectContent(t *testing.T, project *acctest.Project, sets ...*fileset.Set) {
	t.Helper()
	var want []string
	for _, set := range sets {
		want = append(want, filestore.ContentObject(set.Digest))
		for _, entry := range set.Manifest.Entries {
			if entry.Size > 0 {
				want = append(want, filestore.ContentObject(entry.SHA256))
			}
		}
	}
	want = slices.Compact(slices.Sorted(slices.Values(want)))
	prefix := "files-content-"
	if len(sets) == 0 {
		prefix = "files-"
	}
	if got := project.SwiftNames(project.Store(), prefix); !slices.Equal(got, want) {
		t.Fatalf("the store has %q, want %q", got, want)
	}
	for _, name := range want {
		object, err := project.Swift.GetObject(t.Context(), project.Store(), name, 0, "")
		if acctest.Must(t, err); objectOf(string(object.Body)) != name {
			t.Fatalf("%s has other bytes", name)
		}
	}
}
