//go:build acceptance

package s3store_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/minio/minio-go/v7/pkg/signer"
	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

// front returns the address of a proxy to the real store. meddle sees each request first, and may change it or answer it.
func front(t *testing.T, meddle func(http.ResponseWriter, *http.Request) (answered bool)) string {
	behind := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.StorePort(t))})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !meddle(w, r) {
			behind.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func answer(w http.ResponseWriter, status int, body string) bool {
	w.Header().Set("X-Amz-Request-Id", "canned")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
	return true
}

// expectFault fails unless an error has each phrase, and could be taken for neither a missing object nor a passing fault.
func expectFault(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil || store.IsNotFound(err) || openstack.IsNotFound(err) || openstack.IsTransient(err) {
		t.Fatalf("got %v, want a lasting fault with %q", err, phrases)
	}
	acctest.Contains(t, openstack.Explain(err), phrases...)
}

func setUp(t *testing.T, objects store.Store, container string) error {
	return objects.SetUp(t.Context(), func() error {
		_, _, err := objects.MakeContainer(t.Context(), container)
		return err
	})
}

func TestAccStoreNamesAWrongS3Setting(t *testing.T) {
	t.Parallel()
	project := acctest.NewProjectOnS3(t)
	// Neither of the lab's servers minds the region.
	elsewhere := front(t, func(w http.ResponseWriter, _ *http.Request) bool {
		return answer(w, http.StatusBadRequest, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>")
	})
	website := front(t, func(w http.ResponseWriter, r *http.Request) bool {
		http.NotFound(w, r)
		return true
	})
	for want, change := range map[string]func(*bucket.Settings){
		"does not know the access key":       func(s *bucket.Settings) { s.AccessKey = "UNKNOWN" },
		"does not belong to the access key":  func(s *bucket.Settings) { s.SecretKey = "wrong" },
		`is in "eu-west-1", not "us-east-1"`: func(s *bucket.Settings) { s.Endpoint = elsewhere },
		"check the endpoint":                 func(s *bucket.Settings) { s.Endpoint = website },
	} {
		_, err := project.WithS3(change).Objects.Stat(t.Context(), "heat-node-1", "node")
		expectFault(t, err, want)
		acctest.Lacks(t, err.Error(), project.S3.SecretKey)
	}

	t.Log("in a bubble the clock shows the year 2000")
	unkept := project.StoreAt(front(t, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Connection", "close") // a connection may not outlive the bubble
		return false
	}))
	synctest.Test(t, func(t *testing.T) {
		_, err := unkept.Stat(t.Context(), "heat-node-1", "node")
		expectFault(t, err, "this machine's clock and that of S3 differ")
	})

	project.AdminS3(http.MethodDelete, "/"+project.Name, nil, "")
	_, err := project.NewStore().HasContainer(t.Context(), "heat-node-1")
	expectFault(t, err, fmt.Sprintf("bucket %q does not exist", project.Name))
}

func TestAccStoreRefusesABucketThatIsOpenOrAnothers(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProjectOnS3(t), t.Context()
	public := project.AnyoneMay("s3:GetObject", "/public/*")
	type opening struct{ statement, want string }
	openings := []opening{
		{project.AnyoneMay("s3:GetObject", "/*"), "read objects outside public/"},
		{project.AnyoneMay("s3:GetObject", "/heat-node-*"), "read objects outside public/"},
		{project.AnyoneMay("s3:GetObject", "/terraform-*"), "read objects outside public/"},
		{project.AnyoneMay("s3:ListBucket", ""), "list it"},
	}
	if acctest.OnRadosGW() { // SeaweedFS refuses such a write whatever the policy says
		openings = append(openings, opening{project.AnyoneMay("s3:PutObject", "/public/*"), "write to it"})
	}
	for _, c := range openings {
		project.SetPolicy(public, c.statement)
		expectFault(t, setUp(t, project.NewStore(), "heat-node-1"), "is refused, as anyone may "+c.want)
	}

	project.SetPolicy()
	err := setUp(t, project.NewStore(), "heat-node-1")
	if acctest.Has(acctest.S3) { // it accepts an ACL and ignores it
		expectFault(t, err, "never edits a bucket's policy")
		_, policy, _ := strings.Cut(err.Error(), "\n\n")
		project.AdminS3(http.MethodPut, "/"+project.Name+"?policy", nil, strings.TrimSpace(policy))
		err = setUp(t, project.NewStore(), "heat-node-1")
	}
	acctest.Must(t, err)
	acctest.Lacks(t, project.AdminS3(http.MethodGet, "/"+project.Name, nil, ""), "probe")
	acctest.Must(t, project.Objects.Put(ctx, "public", "ticket", []byte("sealed")))
	if status := acctest.Signed(t, http.MethodGet, project.Objects.Name()+"/public/ticket", "").StatusCode; status != http.StatusOK {
		t.Errorf("a public object gives status %d", status)
	}

	t.Log("another project")
	other := acctest.NewProject(t)
	other.S3 = project.S3
	expectFault(t, setUp(t, other.NewStore(), "heat-node-2"), "serves project", project.ID)
	expectFault(t, other.NewStore().Put(ctx, "heat-node-1", "document", nil), "serves project", project.ID)

	t.Log("a bucket that is opened later takes no more writes")
	project.SetPolicy(project.AnyoneMay("s3:GetObject", "/*"))
	expectFault(t, project.NewStore().Put(ctx, "heat-node-1", "document", nil), "is refused")
}

func TestAccStoreCreatesOnceWhereS3IgnoresConditions(t *testing.T) {
	t.Parallel()
	project := acctest.NewProjectOnS3(t)
	acctest.Must(t, setUp(t, project.Objects, "heat-names"))
	careless := front(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("If-None-Match") != "" {
			r.Header.Del("If-None-Match")
			r.Header = signer.SignV4(*r, project.S3.AccessKey, project.S3.SecretKey, "", project.S3.Region).Header
		}
		return false
	})
	outcomes := make([]error, 4)
	var writers sync.WaitGroup
	for i := range outcomes {
		writers.Go(func() {
			outcomes[i] = project.StoreAt(careless).Create(t.Context(), "heat-names", "web", fmt.Append(nil, i))
		})
	}
	writers.Wait()
	winner := slices.Index(outcomes, nil)
	for i, err := range outcomes {
		if i != winner && !errors.Is(err, store.ErrExists) {
			t.Errorf("a second Create gives %v", err)
		}
	}
	object, err := project.Objects.Get(t.Context(), "heat-names", "web", 1)
	if string(object.Body) != fmt.Sprint(winner) {
		t.Errorf("%d has won, and the object holds %q (%v)", winner, object.Body, err)
	}
	acctest.Lacks(t, project.AdminS3(http.MethodGet, "/"+project.Name, nil, ""), "claims/")
}

func TestAccStoreOnS3TellsFaultsFromAnswers(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProjectOnS3(t), t.Context()
	const container = "heat-node-1"
	var copies, pages atomic.Int32
	objects := project.StoreAt(front(t, func(w http.ResponseWriter, r *http.Request) bool {
		isLaterPage := r.URL.Query().Has("start-after")
		switch {
		case strings.HasSuffix(r.URL.Path, "/astray"):
			http.NotFound(w, r)
			return true
		case r.Header.Get("X-Amz-Copy-Source") != "" && copies.Add(1) == 1:
			return answer(w, http.StatusOK, "<Error><Code>InternalError</Code></Error>")
		case isLaterPage && pages.Add(1) == 1:
			return answer(w, http.StatusServiceUnavailable, "<Error><Code>SlowDown</Code></Error>")
		}
		return false
	}))
	acctest.Must(t, setUp(t, objects, container))

	_, err := objects.Stat(ctx, container, "astray")
	expectFault(t, err, "may not be from S3 itself")
	_, err = objects.Get(ctx, container, "astray", 1)
	expectFault(t, err, "may not be from S3 itself")

	acctest.Must(t, objects.Put(ctx, container, "source", []byte("text")))
	acctest.Must(t, objects.Copy(ctx, container, "source", "copy", 4))
	if object, err := objects.Get(ctx, container, "copy", 4); string(object.Body) != "text" {
		t.Errorf("after a 200 that held an error, the copy holds %q (%v)", object.Body, err)
	}

	t.Log("more objects than a page of a listing holds")
	shared, err := project.Objects.OpenShared(ctx)
	acctest.Must(t, err)
	var want []string
	var writers errgroup.Group
	writers.SetLimit(4)
	for i := range 1003 {
		name := fmt.Sprintf("part-%04d", i)
		want = append(want, name)
		writers.Go(func() error { return project.Objects.Put(ctx, shared, name, nil) })
	}
	acctest.Must(t, writers.Wait())
	if names, err := objects.List(ctx, shared, "part-"); !slices.Equal(names, want) || pages.Load() != 2 {
		t.Errorf("%d names are listed (%v), with %d tries at the second page", len(names), err, pages.Load())
	}
}

func TestAccStoreRefusesAReadOnlyKeyAsOtherServicesDo(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.S3)
	project := acctest.NewProject(t)
	acctest.Must(t, setUp(t, project.Objects, "heat-node-1"))
	err := project.WithKey(project.NewReadOnlyKey()).Objects.Put(t.Context(), "heat-node-1", "document", nil)
	if !errors.Is(err, store.ErrDenied) || !openstack.HasStatus(err, http.StatusForbidden) {
		t.Fatalf("a write gives %v", err)
	}
	acctest.Contains(t, openstack.Explain(err), "the S3 key may not do that", "Request: PUT")
	acctest.Lacks(t, openstack.Explain(err), "roles")
}
