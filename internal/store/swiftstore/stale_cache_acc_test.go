//go:build acceptance

package swiftstore_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// staleTime is longer than one repeat of a request takes, and shorter than a proxy remembers a missing container.
const staleTime = 2 * time.Second

const strongestSigning = `{"digest":"sha512"}`

// lookForMissing has the proxy remember that it found no such container.
func lookForMissing(t *testing.T, project *acctest.Project, container string) {
	t.Helper()
	exists, err := project.Swift.Exists(t.Context(), container)
	if exists || err != nil {
		t.Fatalf("%s exists: %t (%v)", container, exists, err)
	}
}

// besideStaleCache runs work, at the start of which nothing changes what the proxy remembers.
func besideStaleCache(t *testing.T, replicas *acctest.Replicas, work func() error) {
	t.Helper()
	replicas.HoldCache()
	outcome := make(chan error, 1)
	go func() { outcome <- work() }()
	time.Sleep(staleTime)
	replicas.ReleaseCache()
	acctest.Must(t, <-outcome)
}

func TestAccReplicaCacheThatLacksTheAccountFailsNoFirstContainer(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	replicas := project.OwnReplicas()
	lookForMissing(t, project, "first")
	besideStaleCache(t, replicas, func() error { return project.Swift.PutContainer(t.Context(), "first", "") })
	acctest.Must(t, project.Objects.Put(t.Context(), "first", "document", []byte("kept")))
}

func TestAccReplicaCacheThatLacksAContainerFailsNoWrite(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	replicas := project.OwnReplicas()
	objects, _ := openShared(t, project)
	lookForMissing(t, project, "new")
	besideStaleCache(t, replicas, func() error {
		if err := project.Swift.PutContainer(ctx, "new", ""); err != nil {
			return err
		}
		return objects.Put(ctx, "new", "document", []byte("kept"))
	})
	expectBody(t, objects, "new", "document", "kept")
}

func TestAccReplicaCacheThatLacksAKeyWeakensNoURL(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	replicas := project.OwnReplicas()
	objects, _ := openShared(t, project)
	lookForMissing(t, project, "new")
	var signing store.Signing
	besideStaleCache(t, replicas, func() (err error) {
		_, signing, err = objects.MakeContainer(ctx, "new")
		return err
	})
	keys, err := project.Swift.AccountKeys(ctx)
	acctest.Must(t, err)
	if string(signing.Method) != strongestSigning || keys != (swift.Keys{}) {
		t.Fatalf("URLs are signed with %s, and the account has a key: %t", signing.Method, keys.HasBest())
	}
}

// answerAsSwift gives a status that counts as the store's own, and not a gateway's.
func answerAsSwift(reply http.ResponseWriter, status int) {
	reply.Header().Set("X-Trans-Id", "tx1")
	reply.WriteHeader(status)
}

func TestAccStoreTakesNoWeakerDigestAfterAPassingRefusal(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift)
	project := acctest.NewProject(t)
	var toRefuse atomic.Int32
	for refusals := range int32(3) {
		toRefuse.Store(refusals + 1)
		late := through(t, project, func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
			isSigned := request.URL.Query().Has("temp_url_sig")
			if isSigned && toRefuse.Add(-1) >= 0 {
				answerAsSwift(reply, http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(reply, request)
		})
		_, signing, err := late.MakeContainer(t.Context(), acctest.Name("heat-node"))
		if string(signing.Method) != strongestSigning || err != nil {
			t.Errorf("after %d refusals, URLs are signed with %s (%v)", refusals+1, signing.Method, err)
		}
	}
}

// forgetful returns the project's store behind a proxy that takes the account for missing whenever forget is called,
// until it is asked about the account twice. A late answer to another client's read undoes the first time.
func forgetful(t *testing.T, project *acctest.Project) (objects store.Store, forget func()) {
	var looksNeeded atomic.Int32
	objects = through(t, project, func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
		below := strings.Trim(strings.TrimPrefix(request.URL.Path, project.AccountPath()), "/")
		isObjectRead := strings.Contains(below, "/") && (request.Method == http.MethodGet || request.Method == http.MethodHead)
		if below == "" {
			looksNeeded.Add(-1)
		} else if !isObjectRead && looksNeeded.Load() > 0 {
			answerAsSwift(reply, http.StatusNotFound)
			return
		}
		next.ServeHTTP(reply, request)
	})
	return objects, func() { looksNeeded.Store(2) }
}

func TestAccStoreOutlastsAProxyThatTakesANewAccountForMissing(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift)
	project, ctx := acctest.NewProject(t), t.Context()
	objects, forget := forgetful(t, project)
	shared, err := objects.OpenShared(ctx)
	acctest.Must(t, err)

	forget()
	_, err = objects.List(ctx, shared, "")
	acctest.Must(t, err)
	forget()
	acctest.Must(t, objects.Put(ctx, shared, "source", []byte("kept")))
	forget()
	acctest.Must(t, objects.Copy(ctx, shared, "source", "copy", 4))
	expectBody(t, objects, shared, "copy", "kept")
	forget()
	acctest.Must(t, objects.Delete(ctx, shared, "copy"))
	expectGone(t, objects, shared, "copy")
}

func TestAccStoreFailsADeleteThatLeavesItsObject(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift)
	project, ctx := acctest.NewProject(t), t.Context()
	direct, shared := openShared(t, project)
	acctest.Must(t, direct.Put(ctx, shared, "document", []byte("kept")))
	cutOff := through(t, project, func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
		if request.Method == http.MethodDelete {
			answerAsSwift(reply, http.StatusNotFound)
			return
		}
		next.ServeHTTP(reply, request)
	})
	err := cutOff.Delete(ctx, shared, "document")
	if err == nil || openstack.IsNotFound(err) {
		t.Fatalf("the delete gives %v", err)
	}
	acctest.Contains(t, err.Error(), shared+"/document", "still has the object")
}

func TestAccStoreCallsNoContainerGoneWhileItsAccountIsOutOfReach(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift)
	project, ctx := acctest.NewProject(t), t.Context()
	_, shared := openShared(t, project)
	cutOff := through(t, project, func(reply http.ResponseWriter, request *http.Request, _ http.Handler) {
		if strings.TrimSuffix(request.URL.Path, "/") == project.AccountPath() {
			answerAsSwift(reply, http.StatusServiceUnavailable)
			return
		}
		answerAsSwift(reply, http.StatusNotFound)
	})
	_, listErr := cutOff.List(ctx, shared, "")
	removeErr := cutOff.RemoveContainer(ctx, shared)
	if !openstack.IsTransient(listErr) || !openstack.IsTransient(removeErr) {
		t.Fatalf("the listing gives %v, and the removal %v", listErr, removeErr)
	}
}
