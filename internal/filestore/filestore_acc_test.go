//go:build acceptance

package filestore_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// onTheLab has a proxy in front of the real store. meddle sees each request first, and may change it or answer it.
func onTheLab(t *testing.T, meddle func(http.ResponseWriter, *http.Request) (answered bool)) (*rig, *acctest.Project) {
	project := acctest.NewProject(t)
	behind := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.StorePort(t))})
	behind.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !meddle(w, r) {
			behind.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	objects := project.StoreAt(server.URL)
	_, signing, err := objects.MakeContainer(t.Context(), "signing-"+project.ID)
	acctest.Must(t, err)
	r := &rig{T: t, open: func() store.Store { return objects }, machine: http.DefaultClient, signing: signing}
	r.names = func() []string { return project.SwiftNames(r.container(), "files-") }
	return r, project
}

func leaveAlone(http.ResponseWriter, *http.Request) bool { return false }

func TestAccFileScenarios(t *testing.T) {
	t.Parallel()
	r, _ := onTheLab(t, leaveAlone)
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			r.T = t
			for _, left := range r.names() {
				r.must(r.open().Delete(t.Context(), r.container(), left))
			}
			scenario(r)
		})
	}
}

func TestAccFilesNeedNoListing(t *testing.T) {
	t.Parallel()
	r, _ := onTheLab(t, func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.Query().Get("prefix"), "files-") {
			return false
		}
		if acctest.Has(acctest.S3) {
			_, _ = io.WriteString(w, "<ListBucketResult></ListBucketResult>")
			return true
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "[]")
		return true
	})
	ctx, first, second := t.Context(), r.setOf(many("first")...), r.setOf(many("second")...)
	r.must(r.process().Upload(ctx, site, first, "web"))
	r.must(r.process().Upload(ctx, theirs, first, "db"))
	r.must(r.process().Upload(ctx, site, second, "web"))
	r.must(r.process().Keep(ctx, site, second.Digest))
	r.expectServed(site, second)
	r.must(r.process().Keep(ctx, site))
	r.expectServed(theirs, first)
	r.must(r.process().Keep(ctx, theirs))
	r.expectEmpty()
}

func TestAccUploadsSurviveFaults(t *testing.T) {
	t.Parallel()
	text := large("large")
	var tries atomic.Int32
	r, _ := onTheLab(t, func(_ http.ResponseWriter, request *http.Request) bool {
		if request.Method != http.MethodPut || !strings.HasSuffix(request.URL.Path, digestOf(text)) {
			return false
		}
		switch tries.Add(1) {
		case 1:
			if acctest.Has(acctest.S3) { // it has no token to refuse
				panic(http.ErrAbortHandler)
			}
			request.Header.Set("X-Auth-Token", "expired")
		case 2:
			_, _ = io.CopyN(io.Discard, request.Body, 1000)
			panic(http.ErrAbortHandler)
		case 3:
			_, _ = io.Copy(io.Discard, request.Body)
			request.Body = io.NopCloser(strings.NewReader(strings.ToUpper(text)))
		}
		return false
	})
	set := r.setOf(text, "small")
	r.must(r.process().Upload(t.Context(), site, set, "web"))
	r.expectServed(site, set)
	if tries.Load() != 4 {
		t.Fatalf("the upload took %d tries", tries.Load())
	}
}

func TestAccAFullStoreSaysSoAndCanBeEmptied(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.RadosGW) // the lab's Swift has no quotas
	r, project := onTheLab(t, leaveAlone)
	ctx := t.Context()
	setQuota := func(kind, value string) {
		header := map[string]string{"X-Container-Meta-Quota-" + kind: value}
		project.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPost, Path: []string{r.container()}, Header: header})
	}
	r.must(r.process().Upload(ctx, site, r.setOf("one", "two", "three"), "web"))
	setQuota("Bytes", "500000")
	err := r.process().Upload(ctx, site, r.setOf(strings.Repeat("x", 600_000)), "web")
	acctest.Contains(t, fmt.Sprint(err), `"file-0000"`, "quota", "600000 bytes")
	setQuota("Count", "2")
	r.must(r.process().Keep(ctx, site))
	r.expectEmpty()
}

func TestAccANodesFilesGoWithIt(t *testing.T) {
	t.Parallel()
	r, project := onTheLab(t, leaveAlone)
	ctx, set := t.Context(), r.setOf("text")
	web, db := project.NewNode("web"), project.NewNode("db")
	ofWeb, ofDB := filestore.DeploymentOwner(web.ID, "site"), filestore.DeploymentOwner(db.ID, "site")
	r.must(r.process().Upload(ctx, ofWeb, set, web.ID))
	r.must(r.process().Upload(ctx, ofDB, set, db.ID))
	r.must(r.process().Upload(ctx, group, set, web.ID, db.ID))

	r.must(project.Nodes().Delete(ctx, web.ID, web.Name, web.Claim))
	acctest.Lacks(t, fmt.Sprint(r.names()), web.ID)
	r.expectServed(ofDB, set)
	r.expectServed(group, set)
	r.must(project.Nodes().Delete(ctx, db.ID, db.Name, db.Claim))
	r.expectEmpty()
}
