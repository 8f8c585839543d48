//go:build acceptance

package filestore_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Each step stops one pipeline at the worst moment, and lets another go on.
func TestAccPipelinesDoNotTakeEachOthersContent(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	leaving, coming := setOf(t, "shared", "leaving"), setOf(t, "shared", "coming")
	plain := newPipeline(t, project, nil)

	t.Log("a removal has decided to delete what an upload would find in place")
	acctest.Must(t, plain.Put(ctx, "a", leaving))
	meddle, reached, open := gate(t, "DELETE files-content-")
	remover, uploader := newPipeline(t, project, meddle), newPipeline(t, project, nil)
	removing := inBackground(func() error { return remover.Release(ctx, "a") })
	<-reached
	putting := inBackground(func() error { return uploader.Put(ctx, "b", coming) })
	acctest.Eventually(t, "the upload waits or ends", func() bool { return uploader.count("HEAD files-removal-") > 3 || len(putting) > 0 })
	open()
	acctest.Must(t, <-removing)
	acctest.Must(t, <-putting)
	expectContent(t, project, coming)

	t.Log("an upload has decided not to send what a removal would delete")
	meddle, reached, open = gate(t, "PUT "+objectOf("leaving"))
	uploader = newPipeline(t, project, meddle)
	putting = inBackground(func() error { return uploader.Put(ctx, "a", leaving) })
	<-reached
	acctest.Must(t, plain.Release(ctx, "b"))
	open()
	acctest.Must(t, <-putting)
	expectContent(t, project, leaving)

	t.Log("a pipeline with the same holder releases it during an upload")
	meddle, reached, open = gate(t, "PUT "+objectOf("coming"))
	uploader = newPipeline(t, project, meddle)
	putting = inBackground(func() error { return uploader.Put(ctx, "a", coming) })
	<-reached
	acctest.Must(t, plain.Release(ctx, "a"))
	open()
	acctest.Must(t, <-putting)
	expectContent(t, project, coming)

	t.Log("a removal is cut short, and the next finishes it")
	dying, kill := context.WithCancel(ctx)
	defer kill()
	remover = newPipeline(t, project, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(callOf(r), "DELETE files-content-") {
			kill()
			panic(http.ErrAbortHandler)
		}
		return false
	})
	if remover.Release(dying, "a") == nil {
		t.Fatal("the removal went on")
	}
	left := project.SwiftNames(project.Store(), "files-removal-")
	if len(left) != 1 {
		t.Fatalf("announcements: %q", left)
	}
	head := project.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodHead, Path: []string{project.Store(), left[0]}}).Header
	var expiry int64
	if _, err := fmt.Sscan(head.Get("X-Delete-At"), &expiry); err != nil || time.Until(time.Unix(expiry, 0)) > time.Minute {
		t.Fatalf("the announcement lasts until %q", head.Get("X-Delete-At"))
	}
	acctest.Must(t, project.Swift.PutObject(ctx, project.Store(), left[0], nil, time.Second)) // to spare the test that minute
	acctest.Must(t, plain.Put(ctx, "b", leaving))
	acctest.Must(t, plain.Release(ctx, "a"))
	expectContent(t, project, leaving)
	acctest.Must(t, plain.Release(ctx, "b"))
	expectContent(t, project)
}

// The lab's listings never lag, so the proxy gives the old ones.
func TestAccListingsMayLag(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	set := setOf(t, numbered()...)
	var stale []map[string]string
	for _, entry := range set.Manifest.Entries {
		stale = append(stale, map[string]string{"name": filestore.ContentObject(entry.SHA256)})
	}
	slices.SortFunc(stale, func(a, b map[string]string) int { return strings.Compare(a["name"], b["name"]) })

	t.Log("the listing has deleted content, and is slow to show a hold")
	var looks atomic.Int32
	p := newPipeline(t, project, func(w http.ResponseWriter, r *http.Request) bool {
		switch call := callOf(r); {
		case call == "LIST files-content-":
			return r.URL.Query().Has("marker") || json.NewEncoder(w).Encode(stale) == nil
		case strings.HasPrefix(call, "LIST files-hold-"):
			return looks.Add(1) < 3
		case strings.Contains(call, "files-content-") && looks.Load() < 3:
			t.Errorf("%s, before others could see the hold", call)
		}
		return false
	})
	acctest.Must(t, p.Put(ctx, filestore.UploadHolder("site"), set))
	expectContent(t, project, set)

	t.Log("the listing lacks content")
	p = newPipeline(t, project, func(_ http.ResponseWriter, r *http.Request) bool { return callOf(r) == "LIST files-content-" })
	acctest.Must(t, p.Hold(ctx, "holder", set.Digest))

	t.Log("an upload's hold outlasts other releases, for a day")
	acctest.Must(t, p.Release(ctx, "holder"))
	expectContent(t, project, set)
	later := newPipeline(t, project, func(w http.ResponseWriter, r *http.Request) bool {
		old := strings.HasPrefix(callOf(r), "GET files-holder-upload-")
		if old {
			w.Header().Set("Last-Modified", time.Now().Add(-25*time.Hour).UTC().Format(http.TimeFormat))
		}
		return old
	})
	acctest.Must(t, later.Release(ctx, "holder"))
	expectContent(t, project)
}
