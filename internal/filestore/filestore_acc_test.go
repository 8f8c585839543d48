//go:build acceptance

package filestore_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccContentLastsAsLongAsItsHolds(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	old, changed := setOf(t, numbered("old", "", "text 1")...), setOf(t, numbered("new", "", "text 1")...)
	first := newPipeline(t, project, nil)
	forGroup := func(work func(holder string) error) {
		t.Helper()
		var group errgroup.Group
		for i := range 11 { // "member-1" starts the name of "member-10"
			group.Go(func() error { return work(fmt.Sprint("member-", i)) })
		}
		acctest.Must(t, group.Wait())
	}
	expectWhole := func(set *fileset.Set, want bool) {
		t.Helper()
		p := newPipeline(t, project, nil)
		if whole, err := p.Whole(ctx, set.Digest); whole != want || err != nil || p.count("PUT")+p.count("DELETE") > 0 {
			t.Fatalf("whole: %t (%v), after %q", whole, err, p.calls)
		}
	}

	t.Log("with no store, there is nothing to hold or release")
	acctest.Must(t, first.Release(ctx, "member-1"))
	if err := first.Hold(ctx, "member-1", old.Digest); !errors.Is(err, filestore.ErrMissing) {
		t.Fatal(err)
	}

	t.Log("a group sends each content once")
	forGroup(func(holder string) error { return first.Put(ctx, holder, old) })
	if expectContent(t, project, old); first.count("PUT files-content-") != 14 {
		t.Fatalf("%q", first.calls)
	}
	acctest.Contains(t, fmt.Sprint(first.Put(ctx, "a.b", old)), "cannot hold files")

	t.Log("a later apply sends the changed file and the manifest, and asks about no other")
	second := newPipeline(t, project, func(_ http.ResponseWriter, r *http.Request) bool {
		if query := r.URL.Query(); query.Has("prefix") && !query.Has("limit") { // so that listings have several pages
			r.URL.RawQuery += "&limit=1"
		}
		return false
	})
	acctest.Must(t, second.Put(ctx, "member-1", changed))
	if second.count("PUT files-content-") != 2 || second.count("HEAD files-content-") != 0 {
		t.Fatalf("%q", second.calls)
	}
	acctest.Must(t, second.Release(ctx, "member-1", changed.Digest))
	if holds := project.SwiftNames(project.Store(), "files-hold-"); len(holds) != 11 {
		t.Fatalf("%q", holds)
	}

	t.Log("the last release of a set leaves what another set has")
	forGroup(func(holder string) error { return second.Release(ctx, holder, changed.Digest) })
	expectContent(t, project, changed)
	expectWhole(changed, true)
	expectWhole(old, false)

	t.Log("a process that has seen a set whole notices that it has gone")
	if err := first.Hold(ctx, "late", old.Digest); !errors.Is(err, filestore.ErrMissing) {
		t.Fatal(err)
	}
	acctest.Must(t, first.Release(ctx, "late"))

	t.Log("what was deleted or damaged by hand is noticed, and sent again")
	acctest.Must(t, project.Swift.DeleteObject(ctx, project.Store(), objectOf("new")))
	expectWhole(changed, false)
	third := newPipeline(t, project, nil)
	if err := third.Hold(ctx, "member-1", changed.Digest); !errors.Is(err, filestore.ErrMissing) || !strings.Contains(err.Error(), `"file-0"`) {
		t.Fatal(err)
	}
	acctest.Must(t, project.Swift.PutObject(ctx, project.Store(), filestore.ContentObject(changed.Digest), []byte("{}"), 0))
	if _, err := newPipeline(t, project, nil).Manifest(ctx, changed.Digest); !errors.Is(err, filestore.ErrMissing) {
		t.Fatal(err)
	}
	acctest.Must(t, third.Put(ctx, "member-1", changed))
	expectContent(t, project, changed)

	acctest.Must(t, third.Release(ctx, "member-1"))
	expectContent(t, project)
}

func TestAccUploadsSurviveFaultsAndKeepNoWrongBytes(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	large, source := strings.Repeat("large", 1<<18), filepath.Join(t.TempDir(), "large")
	acctest.Must(t, os.WriteFile(source, []byte(large), 0o600))
	set := scan(t, map[string]any{"large": map[string]any{"source": source}, "small": map[string]any{"content": "small"}})

	t.Log("an expired token, a broken connection and damage on the way")
	var tries atomic.Int32
	faulty := newPipeline(t, project, func(_ http.ResponseWriter, r *http.Request) bool {
		if callOf(r) != "PUT "+objectOf(large) {
			return false
		}
		switch tries.Add(1) {
		case 1:
			r.Header.Set("X-Auth-Token", "expired")
		case 2:
			_, _ = io.CopyN(io.Discard, r.Body, 1000)
			panic(http.ErrAbortHandler)
		case 3:
			_, _ = io.Copy(io.Discard, r.Body)
			r.Body = io.NopCloser(strings.NewReader(strings.ToUpper(large)))
		}
		return false
	})
	acctest.Must(t, faulty.Put(ctx, "holder", set))
	expectContent(t, project, set)
	acctest.Must(t, faulty.Release(ctx, "holder"))

	t.Log("a source that changes when it is about to be sent")
	meddle, reached, open := gate(t, "PUT "+objectOf(large))
	p := newPipeline(t, project, func(w http.ResponseWriter, r *http.Request) bool {
		if meddle(w, r); callOf(r) == "PUT "+objectOf(large) && tries.Add(1) == 5 {
			panic(http.ErrAbortHandler) // in case the first try has read it all already
		}
		return false
	})
	putting := inBackground(func() error { return p.Put(ctx, "holder", set) })
	<-reached
	acctest.Must(t, os.WriteFile(source, []byte(strings.ToUpper(large)), 0o600))
	open()
	if err := <-putting; !errors.As(err, new(*fileset.ChangedError)) {
		t.Fatal(err)
	}
	if stored, err := project.Swift.HasObject(ctx, project.Store(), objectOf(large)); stored || err != nil {
		t.Fatalf("stored: %t (%v)", stored, err)
	}
	acctest.Must(t, p.Release(ctx, "holder"))
	expectContent(t, project)
}

func TestAccAFullStoreSaysSoAndCanBeEmptied(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.RadosGW) // the lab's Swift has no quotas
	project, ctx := acctest.NewProject(t), t.Context()
	p := newPipeline(t, project, nil)
	setQuota := func(kind, value string) {
		project.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPost, Path: []string{project.Store()}, Header: map[string]string{"X-Container-Meta-Quota-" + kind: value}})
	}
	acctest.Must(t, p.Put(ctx, "holder", setOf(t, numbered()...)))
	setQuota("Bytes", "500000")
	acctest.Contains(t, fmt.Sprint(p.Put(ctx, "holder", setOf(t, strings.Repeat("x", 600_000)))), `"file-0"`, "quota", "600000 bytes")
	setQuota("Count", "2")
	acctest.Must(t, p.Release(ctx, "holder"))
	expectContent(t, project)
}

func TestAccANodeFetchesOnlyTheFilesOfItsRun(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	web, db, nodes := project.NewNode("web"), project.NewNode("db"), project.Nodes()
	own, other := setOf(t, "own", ""), setOf(t, "other")
	acctest.Must(t, nodes.Files().Put(ctx, filestore.DeploymentHolder(web.ID, "site"), own))
	acctest.Must(t, nodes.Files().Put(ctx, channel.Mailbox{Token: "TOKEN"}.OneOffHolder(web.ID), own))
	acctest.Must(t, nodes.Files().Put(ctx, filestore.DeploymentHolder(db.ID, "site"), other))
	fetch := func(url string) []byte {
		t.Helper()
		reply, err := http.Get(url)
		acctest.Must(t, err)
		body, err := io.ReadAll(reply.Body)
		acctest.Must(t, errors.Join(err, reply.Body.Close()))
		return body
	}

	var list string
	noon := time.Now().Truncate(24 * time.Hour).Add(36 * time.Hour)
	for i, id := range []string{web.ID, db.ID} {
		var err error
		list, err = nodes.Channel(id).(channel.FileServer).FilesURL(ctx, own.Digest, noon.Add(time.Duration(i)*time.Minute))
		acctest.Must(t, err)
	}
	if lists := project.SwiftNames(project.Store(), "files-downloads-"); len(lists) != 1 {
		t.Fatalf("two runs have the lists %q", lists)
	}
	var downloads wire.Downloads
	acctest.Must(t, json.Unmarshal(fetch(list), &downloads))
	content := downloads[own.Manifest.Entries[0].SHA256]
	if len(downloads) != 2 || string(fetch(content)) != "own" || string(fetch(downloads[own.Digest])) != string(own.Encoded) {
		t.Fatalf("the list's %d URLs do not lead to the set", len(downloads))
	}
	for what, status := range map[string]int{
		"reading another file": acctest.Signed(t, http.MethodGet, strings.Replace(content, objectOf("own"), objectOf("other"), 1), "").StatusCode,
		"writing its own":      acctest.Signed(t, http.MethodPut, content, "x").StatusCode,
		"writing the list":     acctest.Signed(t, http.MethodPut, list, "{}").StatusCode,
	} {
		if status != acctest.Refusal() {
			t.Errorf("%s: status %d", what, status)
		}
	}

	t.Log("a node's files go with it")
	acctest.Must(t, project.Nodes().Delete(ctx, web.ID, web.Name, web.Claim))
	expectContent(t, project, other)
	acctest.Must(t, project.Nodes().Delete(ctx, db.ID, db.Name, db.Claim))
	expectContent(t, project)
}
