//go:build acceptance

package acctest_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Tests on a broken cluster show nothing unless it breaks as they ask.
func TestAccReplicasBreakAndHeal(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	replicas := project.OwnReplicas()
	put := func(body string, path ...string) int {
		return project.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPut, Path: path, Body: []byte(body)}).Status
	}
	// askServer0 returns the body of a GET that only that server can answer, or "" if it has no such thing.
	askServer0 := func(path ...string) string {
		for _, other := range []int{1, 2} {
			replicas.Stop(other)
			defer replicas.Start(other)
		}
		response := project.Do(openstack.ObjectStore, openstack.Request{
			Method: http.MethodGet, Path: path, Header: map[string]string{"Accept": "text/plain"},
			AlsoOK: []int{http.StatusNotFound, http.StatusServiceUnavailable},
		})
		if response.Status != http.StatusOK {
			return ""
		}
		return string(response.Body)
	}
	expectOnServer0 := func(when, wantObject, wantListing string) {
		t.Helper()
		object, listing := askServer0("box", "note"), askServer0("box")
		if object != wantObject || listing != wantListing {
			t.Fatalf("%s, the server has %q and lists %q; want %q and %q", when, object, listing, wantObject, wantListing)
		}
	}

	put("", "box")
	put("old", "box", "note")
	replicas.Stop(0)
	put("new", "box", "note")
	put("", "box", "second")
	replicas.Start(0)
	expectOnServer0("after it was down", "old", "note\n")
	replicas.Replicate()
	expectOnServer0("after replication", "new", "note\nsecond\n")
	replicas.Blank(0)
	expectOnServer0("with blank disks", "", "")
	replicas.Replicate()
	expectOnServer0("with its disks filled again", "new", "note\nsecond\n")

	replicas.HoldListings()
	put("", "box", "late")
	replicas.ReleaseListings()
	if slices.Contains(project.SwiftNames("box", ""), "late") {
		t.Fatal("the listing was not held back")
	}
	replicas.Replicate()
	expectOnServer0("after the listing's update", "new", "late\nnote\nsecond\n")

	replicas.SkewClock(-time.Hour)
	if status := put("dropped", "box", "note"); status != http.StatusAccepted {
		t.Fatalf("a write from a slow clock got %d", status)
	}
	replicas.SkewClock(0)

	replicas.Hang(0)
	start := time.Now()
	project.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodGet, Path: []string{"box", "note"}, Header: map[string]string{"X-Newest": "true"}})
	if waited := time.Since(start); waited < 10*time.Second {
		t.Fatalf("a read of every replica took only %s", waited)
	}
}
