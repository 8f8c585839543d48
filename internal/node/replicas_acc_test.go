//go:build acceptance

package node_test

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
)

// sharedURL is what a new process would give a node for an object of the shared container.
func sharedURL(t *testing.T, project *acctest.Project, made *node.Node) string {
	signer, err := swiftstore.New(project.Cloud, "").SharedSigner(t.Context(), made.Signing)
	if err != nil {
		t.Error(err)
		return ""
	}
	return signer.URL(http.MethodGet, "agent", store.Forever)
}

func TestAccReplicaWithoutTheKeysChangesNothing(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	replicas := project.OwnReplicas()
	web := project.NewNode("web")
	url := sharedURL(t, project, web)
	expectUnchanged := func() {
		t.Helper()
		for range 8 { // each process meets the replicas in another order
			nodes := project.Nodes()
			found, err := nodes.Find(ctx, "web")
			acctest.Must(t, err)
			acctest.Must(t, nodes.CheckKey(ctx, found))
			_, _, err = nodes.Channel(web.ID).Open(ctx, "site", time.Now().Add(time.Hour))
			acctest.Must(t, err)
			if sharedURL(t, project, web) != url {
				t.Fatal("the shared container has another key")
			}
		}
	}

	t.Log("an apply while a server is down")
	replicas.Stop(0)
	project.NewNode("db")
	replicas.Start(0)
	expectUnchanged()

	t.Log("another tool makes the containers again on a blank disk, where they then have no key")
	replicas.Blank(1)
	for _, container := range []string{project.Store(), web.Container()} {
		acctest.Must(t, project.Swift.PutContainer(ctx, container, ""))
	}
	acctest.Eventually(t, "a replica shows no key", func() bool {
		keys, err := project.Swift.ContainerKeys(ctx, web.Container())
		return err == nil && !keys.HasBest()
	})
	expectUnchanged()
}

func TestAccReplicaListingsThatLagHoldNoNodeUp(t *testing.T) {
	t.Parallel()
	project, ctx := acctest.NewProject(t), t.Context()
	replicas := project.OwnReplicas()
	old := project.NewNode("old")
	replicas.HoldListings()

	t.Log("pipelines agree on a name and on the shared key")
	made, refused := createAtOnce(t, project, "web", "web", "web")
	if len(made) != 1 || refused != 2 {
		t.Fatalf("%d were made and %d refused", len(made), refused)
	}
	web := made[0]
	expectStatus(t, "the winner's document", http.MethodGet, documentURL(t, web), http.StatusOK)
	urls := make([]string, 3)
	var pipelines sync.WaitGroup
	for i := range urls {
		pipelines.Go(func() { urls[i] = sharedURL(t, project, web) })
	}
	pipelines.Wait()
	if len(slices.Compact(urls)) != 1 {
		t.Fatal("the pipelines sign with different keys")
	}

	t.Log("one node's listing shows objects that are gone, and the other's lacks those that exist")
	for _, one := range []*node.Node{old, web} {
		acctest.Must(t, project.Nodes().Delete(ctx, one.ID, one.Name, one.Claim))
		expectStatus(t, "a destroyed node's status", http.MethodPut, one.StatusURL, acctest.Refusal())
		for _, object := range []string{"node", "document"} {
			if left, err := project.Swift.HasObject(ctx, one.Container(), object); left || err != nil {
				t.Errorf("%s of %s is left: %t (%v)", object, one.Name, left, err)
			}
		}
		if _, err := project.Nodes().Get(ctx, one.ID); !errors.Is(err, channel.ErrGone) {
			t.Errorf("the destroyed node %s gives %v", one.Name, err)
		}
	}
	_, err := project.Swift.ContainerAge(ctx, old.Container())
	acctest.Must(t, err)

	t.Log("a later apply deletes the empty container")
	replicas.ReleaseListings()
	replicas.Replicate()
	project.NewNode("old")
	_, err = project.Swift.ContainerAge(ctx, old.Container())
	if notes := project.SwiftNames(project.Store(), "emptied-"); !openstack.IsNotFound(err) || len(notes) > 0 {
		t.Fatalf("the container gives %v, and the notes are %v", err, notes)
	}
}
