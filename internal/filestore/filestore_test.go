package filestore_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
)

var (
	config = filestore.ConfigOwner("id")
	site   = filestore.DeploymentOwner("web", "0/site")
	theirs = filestore.DeploymentOwner("db", "0/site")
	group  = filestore.GroupOwner("id")
)

// scenarios hold on every store.
var scenarios = map[string]func(*rig){
	"an owner keeps its files when their source has gone": keepsFilesWithoutSource,
	"a group stores its files once":                       groupStoresOnce,
	"what was lost is noticed and sent again":             lostIsSentAgain,
	"a run's URLs read only its files":                    urlsReadOnlyTheSet,
	"a source that changes is not stored":                 changedSourceIsNotStored,
	"what 0.3 stored still serves":                        oldContentServes,
}

func TestScenarios(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			r, _ := inMemory(t)
			scenario(r)
		})
	}
}

func keepsFilesWithoutSource(r *rig) {
	ctx, p := r.Context(), r.process()
	first, second := r.setOf(many("first", large("both"), "", "text 1")...), r.setOf(many("second", large("both"), "", "text 1")...)
	r.must(p.Keep(ctx, site))
	if err := p.Copy(ctx, site, ref(config, first), "web"); !errors.Is(err, filestore.ErrMissing) {
		r.Fatalf("a copy of nothing: %v", err)
	}
	r.must(p.Upload(ctx, config, first))
	p = r.process()
	r.must(p.Copy(ctx, site, ref(config, first), "web"))
	if p.sent.uploads > 0 {
		r.Fatalf("a copy made %d uploads", p.sent.uploads)
	}
	r.must(p.Keep(ctx, config))
	r.must(r.process().Copy(ctx, site, ref(config, first), "web"))
	r.expectServed(site, first)

	r.Log("two sets share what they have in common")
	p = r.process()
	r.must(p.Upload(ctx, site, second, "web"))
	r.expectSent(p, 1, 0)
	r.must(p.Keep(ctx, site, first.Digest, second.Digest, ""))
	r.expectServed(site, first)
	r.must(p.Keep(ctx, site, second.Digest))
	r.expectServed(site, second)
	if _, err := r.process().ManifestOf(ctx, ref(site, first)); !errors.Is(err, filestore.ErrMissing) {
		r.Fatalf("the manifest of a removed set: %v", err)
	}

	r.Log("a process notices that it has removed a set")
	r.must(p.Keep(ctx, site))
	r.must(p.Upload(ctx, site, second, "web"))
	r.expectServed(site, second)
	r.must(r.process().Keep(ctx, site))
	r.expectEmpty()
}

func groupStoresOnce(r *rig) {
	ctx, p, set := r.Context(), r.process(), r.setOf(large("release"))
	forAll := func(work func(node string) error) {
		r.Helper()
		var members errgroup.Group
		for i := range 200 {
			members.Go(func() error { return work(fmt.Sprint("node-", i)) })
		}
		r.must(members.Wait())
	}
	forAll(func(node string) error { return p.Upload(ctx, group, set, node) })
	r.expectSent(p, 1, 0)
	r.must(p.Upload(ctx, config, set))
	r.expectSent(p, 1, 1)
	r.must(p.Keep(ctx, group))
	forAll(func(node string) error { return p.Copy(ctx, group, ref(config, set), node) })
	r.expectSent(p, 1, 2)
	r.must(p.Keep(ctx, config))

	r.Log("its files go with the last of its nodes")
	r.must(r.process().RemoveNode(ctx, "node-0", onlyNodes("node-199")))
	r.expectServed(group, set)
	r.must(r.process().RemoveNode(ctx, "node-199", onlyNodes()))
	r.expectEmpty()
}

func lostIsSentAgain(r *rig) {
	ctx, set := r.Context(), r.setOf("kept", "lost")
	expectComplete := func(want bool) {
		r.Helper()
		complete, err := r.process().Complete(ctx, ref(config, set))
		if complete != want || err != nil {
			r.Fatalf("complete: %t (%v)", complete, err)
		}
	}
	expectComplete(false)
	r.must(r.process().Upload(ctx, config, set))
	expectComplete(true)
	r.must(r.open().Delete(ctx, r.container(), r.objectWith(digestOf("lost"))))
	expectComplete(false)
	err := r.process().Copy(ctx, site, ref(config, set), "web")
	if !errors.Is(err, filestore.ErrMissing) || !strings.Contains(err.Error(), `"file-0001"`) {
		r.Fatal(err)
	}
	r.must(r.open().Put(ctx, r.container(), r.objectWith("manifest-"), []byte("{}")))
	if _, err := r.process().ManifestOf(ctx, ref(config, set)); !errors.Is(err, filestore.ErrMissing) {
		r.Fatalf("a damaged manifest: %v", err)
	}
	p := r.process()
	r.must(p.Upload(ctx, config, set))
	r.expectSent(p, 1, 0)
	expectComplete(true)
	r.must(p.Copy(ctx, site, ref(config, set), "web"))
	r.expectServed(site, set)
}

func urlsReadOnlyTheSet(r *rig) {
	ctx, own, other := r.Context(), r.setOf("own", ""), r.setOf("other")
	r.must(r.process().Upload(ctx, site, own, "web"))
	r.must(r.process().Upload(ctx, site, other, "web"))
	if r.expectServed(site, own).Packed {
		r.Fatal("an agent of 0.3 could not fetch a few files")
	}
	link, downloads := r.sign(ref(site, own))
	content := downloads.Single[digestOf("own")]
	for _, try := range []struct{ what, method, url string }{
		{"reading another file", http.MethodGet, strings.Replace(content, digestOf("own"), digestOf("other"), 1)},
		{"writing its own", http.MethodPut, content},
		{"writing the list", http.MethodPut, link.URL},
	} {
		request, err := http.NewRequestWithContext(ctx, try.method, try.url, nil)
		r.must(err)
		reply, err := r.machine.Do(request)
		r.must(err)
		r.must(reply.Body.Close())
		if reply.StatusCode != http.StatusUnauthorized && reply.StatusCode != http.StatusForbidden {
			r.Errorf("%s: status %d", try.what, reply.StatusCode)
		}
	}
}

func changedSourceIsNotStored(r *rig) {
	for _, text := range []string{"small", large("large")} {
		source := filepath.Join(r.TempDir(), "source")
		r.must(os.WriteFile(source, []byte(text), 0o600))
		set := r.scan(map[string]any{"file": map[string]any{"source": source}})
		r.must(os.WriteFile(source, []byte(strings.ToUpper(text)), 0o600))
		if err := r.process().Upload(r.Context(), site, set, "web"); !errors.As(err, new(*fileset.ChangedError)) {
			r.Fatal(err)
		}
		r.objectWith("files-") // the index alone
		r.must(r.process().Keep(r.Context(), site))
		r.expectEmpty()
	}
}

// storeAsOld writes what release 0.3 did for a set and its holders.
func (r *rig) storeAsOld(set *fileset.Set, texts []string, holders ...string) {
	objects := map[string]string{"files-content-" + set.Digest: string(set.Encoded), "files-whole-" + set.Digest: ""}
	for _, text := range texts {
		objects["files-content-"+digestOf(text)] = text
	}
	for _, holder := range holders {
		objects["files-hold-"+set.Digest+"."+holder] = ""
		objects["files-holder-"+holder+"."+set.Digest] = ""
	}
	objectStore, container := r.open(), r.container()
	for name, body := range objects {
		r.must(objectStore.Put(r.Context(), container, name, []byte(body)))
	}
}

func oldContentServes(r *rig) {
	ctx, texts := r.Context(), many(large("old"))[:40]
	set := r.setOf(texts...)
	r.storeAsOld(set, texts, "config-"+digestOf("id")[:32], "web-deployment-"+digestOf("0/site")[:32], "gone-deployment-1")
	if complete, err := r.process().Complete(ctx, ref(config, set)); !complete || err != nil {
		r.Fatalf("complete: %t (%v)", complete, err)
	}
	if r.expectServed(site, set).Packed {
		r.Fatal("an agent of 0.3 could not fetch the files of its DELETE")
	}
	r.must(r.process().Copy(ctx, theirs, ref(config, set), "db"))

	r.Log("the holds show who still needs it")
	r.must(r.process().Keep(ctx, config))
	r.must(r.process().Keep(ctx, site, set.Digest))
	r.must(r.process().RemoveNode(ctx, "gone", onlyNodes("web", "db")))
	r.objectWith("files-hold-", "web-")
	r.objectWith("files-hold-")
	r.expectServed(site, set)
	r.must(r.process().Upload(ctx, site, set, "web"))
	r.must(r.process().Keep(ctx, site, set.Digest))

	r.Log("the guide's step removes it")
	for _, name := range r.names() {
		if strings.HasPrefix(name, "files-content-") || strings.HasPrefix(name, "files-whole-") {
			r.must(r.open().Delete(ctx, r.container(), name))
		}
	}
	for _, owner := range []filestore.Owner{site, theirs} {
		r.expectServed(owner, set)
		r.must(r.process().Keep(ctx, owner))
	}
	r.expectEmpty()
}

func TestBadNamesAreRefused(t *testing.T) {
	r, _ := inMemory(t)
	r.container()
	for _, owner := range []filestore.Owner{"", "a.b", "a/b"} {
		for _, err := range []error{r.process().Upload(t.Context(), owner, r.setOf("text")), r.process().Keep(t.Context(), owner)} {
			if !strings.Contains(fmt.Sprint(err), "cannot own files") {
				t.Errorf("%q: %v", owner, err)
			}
		}
	}
	_, err := r.process().ManifestOf(t.Context(), filestore.Ref{Owner: site, Manifest: "../x"})
	if !strings.Contains(fmt.Sprint(err), "is not the SHA-256") {
		t.Error(err)
	}
	r.expectEmpty()
}

func TestAnIndexOfANewerFormatIsLeftAlone(t *testing.T) {
	r, memory := inMemory(t)
	set := r.setOf("text")
	r.must(r.process().Upload(t.Context(), site, set, "web"))
	r.must(memory.Put(t.Context(), r.container(), r.objectWith("files-index-"), []byte(`{"format":2,"sets":[]}`)))
	if err := r.process().Keep(t.Context(), site); !strings.Contains(fmt.Sprint(err), "newer provider") {
		t.Fatal(err)
	}
	r.objectWith(digestOf("text"))
}
