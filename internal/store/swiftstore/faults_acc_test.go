//go:build acceptance

package swiftstore_test

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
)

// through returns the project's store behind a front, which passes a request on by calling next.
func through(t *testing.T, project *acctest.Project, front func(reply http.ResponseWriter, request *http.Request, next http.Handler)) store.Store {
	next := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.StorePort(t))})
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) { front(reply, request, next) }))
	t.Cleanup(server.Close)
	cloud := openstack.NewCloud(project.Options(map[string]string{openstack.ObjectStore: server.URL + project.AccountPath()}))
	return swiftstore.New(cloud, "")
}

func openShared(t *testing.T, project *acctest.Project) (store.Store, string) {
	direct := swiftstore.New(project.Cloud, "")
	shared, err := direct.OpenShared(t.Context())
	acctest.Must(t, err)
	return direct, shared
}

func expectBody(t *testing.T, objects store.Objects, container, name, want string) {
	t.Helper()
	object, err := objects.Get(t.Context(), container, name, 100)
	if string(object.Body) != want || err != nil {
		t.Fatalf("%s holds %q (%v), want %q", name, object.Body, err, want)
	}
}

func expectGone(t *testing.T, objects store.Objects, container, name string) {
	t.Helper()
	if _, err := objects.Stat(t.Context(), container, name); !store.IsNotFound(err) {
		t.Fatalf("the deleted %s gives %v", name, err)
	}
}

func TestAccStoreRepeatsWritesThatASkewedClockDrops(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	project, ctx := acctest.NewProject(t), t.Context()
	direct, shared := openShared(t, project)
	var toDrop atomic.Int32
	skewed := through(t, project, func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
		status, isWrite := map[string]int{http.MethodPut: http.StatusAccepted, http.MethodDelete: http.StatusConflict}[request.Method]
		if isWrite && toDrop.Add(-1) >= 0 {
			reply.WriteHeader(status)
			return
		}
		next.ServeHTTP(reply, request)
	})
	sum := md5.Sum([]byte("upload"))
	stream := store.Stream{Size: 6, MD5: sum[:], Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("upload")), nil }}
	acctest.Must(t, direct.Put(ctx, shared, "source", []byte("copy")))
	for body, write := range map[string]func() error{
		"put":    func() error { return skewed.Put(ctx, shared, "document", []byte("put")) },
		"upload": func() error { return skewed.Upload(ctx, shared, "document", stream) },
		"copy":   func() error { return skewed.Copy(ctx, shared, "source", "document", 4) },
	} {
		toDrop.Store(2)
		acctest.Must(t, write())
		expectBody(t, direct, shared, "document", body)
	}
	toDrop.Store(2)
	acctest.Must(t, skewed.Delete(ctx, shared, "document"))
	expectGone(t, direct, shared, "document")
}

// Each process finds the containers of the one before.
func TestAccStoreNeverMakesAContainerTwiceOrAsksForItsNewestCopy(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	project, ctx := acctest.NewProject(t), t.Context()
	var made sync.Map
	watch := func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
		path := strings.Trim(strings.TrimPrefix(request.URL.Path, project.AccountPath()), "/")
		isObject := strings.Contains(path, "/")
		if !isObject && request.Header.Get("X-Newest") != "" {
			t.Errorf("%s of %q has X-Newest", request.Method, path)
		}
		if !isObject && request.Method == http.MethodPut {
			if _, again := made.LoadOrStore(path, true); again {
				t.Errorf("a second PUT of %s", path)
			}
		}
		next.ServeHTTP(reply, request)
	}
	name := acctest.Name("heat-node")
	for range 2 {
		process := through(t, project, watch)
		shared, err := process.OpenShared(ctx)
		acctest.Must(t, err)
		signer, signing, err := process.MakeContainer(ctx, name)
		acctest.Must(t, err)
		_, sharedErr := process.SharedSigner(ctx, signing)
		_, checkErr := process.CheckURLs(ctx, name, signing, signer.URL(http.MethodPut, "status", store.Forever))
		_, listErr := process.List(ctx, shared, "")
		exists, existsErr := through(t, project, watch).HasContainer(ctx, name)
		acctest.Must(t, errors.Join(sharedErr, checkErr, listErr, existsErr))
		if !exists {
			t.Fatal("the container is not found")
		}
	}
}

// holdCreate starts a Create, and returns once that holds its lock and its own write has been stopped on the way.
// The write goes on at release. Meanwhile, renewals of the lock fail for as long as starve is set.
func holdCreate(t *testing.T, project *acctest.Project, shared string, starve *atomic.Bool) (release func(), outcome <-chan error) {
	stopped, released := make(chan struct{}), make(chan struct{})
	stop, release := sync.OnceFunc(func() { close(stopped) }), sync.OnceFunc(func() { close(released) })
	var holding atomic.Bool
	slow := through(t, project, func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
		isPut := request.Method == http.MethodPut
		if isPut && strings.HasSuffix(request.URL.Path, "/name") {
			holding.Store(true)
			stop()
			<-released
		} else if isPut && starve.Load() && holding.Load() {
			reply.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(reply, request)
	})
	t.Cleanup(release)
	ended := make(chan error, 1)
	go func() { ended <- slow.Create(t.Context(), shared, "name", []byte("slow")) }()
	select {
	case <-stopped:
	case err := <-ended:
		t.Fatalf("the slow Create ended early: %v", err)
	}
	return release, ended
}

func TestAccStoreLockOutlastsASlowRequest(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	const beyondOneLifetime = 26 * time.Second
	project := acctest.NewProject(t)
	direct, shared := openShared(t, project)
	release, slow := holdCreate(t, project, shared, new(atomic.Bool))
	time.AfterFunc(beyondOneLifetime, release)
	rivalErr := direct.Create(t.Context(), shared, "name", []byte("rival"))
	slowErr := <-slow
	if slowErr != nil || !errors.Is(rivalErr, store.ErrExists) {
		t.Fatalf("the holder got %v, and its rival %v", slowErr, rivalErr)
	}
	expectBody(t, direct, shared, "name", "slow")
	if locks := project.SwiftNames(shared, "lock-"); len(locks) > 0 {
		t.Fatalf("%v are left", locks)
	}
}

func TestAccStoreStopsAHolderThatCannotRenewItsLock(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	project := acctest.NewProject(t)
	direct, shared := openShared(t, project)
	var starve atomic.Bool
	starve.Store(true)
	_, slow := holdCreate(t, project, shared, &starve)
	acctest.Must(t, direct.Create(t.Context(), shared, "name", []byte("rival")))
	starve.Store(false)
	if err := <-slow; !errors.Is(err, store.ErrExists) {
		t.Fatalf("the holder got %v", err)
	}
	expectBody(t, direct, shared, "name", "rival")
}
