//go:build acceptance

package node_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

// createAtOnce makes a node for each name, each from a provider of its own.
func createAtOnce(t *testing.T, project *acctest.Project, names ...string) (made []*node.Node, refused int) {
	var mu sync.Mutex
	var pipelines sync.WaitGroup
	for _, name := range names {
		pipelines.Go(func() {
			one, err := project.Nodes().Create(t.Context(), node.Spec{Name: name})
			mu.Lock()
			defer mu.Unlock()
			if _, exists := errors.AsType[*openstack.ExistsError](err); exists {
				refused++
			} else if err != nil {
				t.Error(err)
			} else {
				made = append(made, one)
			}
		})
	}
	pipelines.Wait()
	return made, refused
}

func TestAccStoreGivesANameToOneNode(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	made, refused := createAtOnce(t, project, "web", "web", "web", "web", "web")
	if containers := project.SwiftNames("", "heat-node-"); len(made) != 1 || refused != 4 || len(containers) != 1 {
		t.Fatalf("%d were made and %d refused, with the containers %v", len(made), refused, containers)
	}
	expectStatus(t, "the winner's document", http.MethodGet, documentURL(t, made[0]), http.StatusOK)
	if later, _ := createAtOnce(t, project, "web"); len(later) > 0 {
		t.Fatal("a later node took the name")
	}
}

func TestAccStoreKeepsAccountKeys(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	const long, ours = "a key that is long enough", "ours"
	for name, c := range map[string]struct{ before, after swift.Keys }{
		"none":        {swift.Keys{}, swift.Keys{"", ours}},
		"first":       {swift.Keys{long}, swift.Keys{long}},
		"second":      {swift.Keys{"", long}, swift.Keys{"", long}},
		"short first": {swift.Keys{"secret"}, swift.Keys{"secret", ours}},
		"both short":  {swift.Keys{"one", "two"}, swift.Keys{"one", "two"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := acctest.NewProject(t)
			project.SetAccountKeys(c.before)
			made, _ := createAtOnce(t, project, "a", "b", "c")
			keys := project.AccountKeys()
			if !acctest.OnRadosGW() {
				c.after = c.before
			} else if c.after[1] == ours && len(keys[1]) == len(swift.NewKey()) {
				keys[1] = ours
			}
			if keys != c.after {
				t.Fatalf("the account's keys are %q, want %q", keys, c.after)
			}
			for _, one := range made {
				expectStatus(t, "the document of "+one.Name, http.MethodGet, documentURL(t, one), http.StatusOK)
				var scheme swift.Scheme
				acctest.Must(t, json.Unmarshal(one.Method, &scheme))
				if scheme.AccountKey != acctest.OnRadosGW() || !acctest.OnRadosGW() && scheme.Digest != swift.SHA512 {
					t.Errorf("%s is signed with %+v", one.Name, scheme)
				}
			}
		})
	}
}

func TestAccStoreFindsAnAccountKeyThatHasChangedItsSlot(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.RadosGW)
	project := acctest.NewProject(t)
	web := project.NewNode("web")
	project.SetAccountKeys(swift.Keys{project.AccountKeys()[1], "the next key, which is long enough"})
	acctest.Must(t, project.Nodes().CheckKey(t.Context(), web))
	db := project.NewNode("db")
	project.SetAccountKeys(swift.Keys{1: project.AccountKeys()[1]})
	acctest.Must(t, project.Nodes().CheckKey(t.Context(), db))
	acctest.Contains(t, fmt.Sprint(project.Nodes().CheckKey(t.Context(), web)), `node "web" cannot read its runs`, "was rotated or removed", "Temp-URL-Key-2=KEY")
}

// Only one project of a RadosGW can have the old name, so all that needs it is in this one test.
func TestAccStoreIsTheProjectsOwn(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	const oldStore = "terraform-provider-heat"
	old, project, ctx := acctest.NewProject(t), acctest.NewProject(t), t.Context()
	old.OpenContainer(oldStore, project)
	defer func() { acctest.Must(t, old.Swift.RemoveContainer(ctx, oldStore)) }()
	old.OpenContainer(project.Store(), project)

	web := project.NewNode("web")
	if found, err := project.Nodes().Find(ctx, "web"); err != nil || found.ID != web.ID {
		t.Fatalf("found %v (%v)", found, err)
	}
	stores := project.SwiftNames("", oldStore)
	if strayed := append(old.SwiftNames(oldStore, ""), old.SwiftNames(project.Store(), "")...); len(strayed) > 0 || len(stores) != 1 || !strings.HasPrefix(stores[0], project.Store()) {
		t.Fatalf("the project has the stores %v, and has written %v to another's", stores, strayed)
	}

	acctest.Must(t, old.Swift.RemoveContainer(ctx, project.Store()))
	old.NewNode("web")
	if stores := old.SwiftNames("", oldStore); !slices.Equal(stores, []string{oldStore}) || len(old.SwiftNames(oldStore, "node-")) != 1 {
		t.Fatalf("a project with the old store now has %v", stores)
	}
}

// 0.2.0 made such nodes without a word.
func TestAccStoreSaysThatItIgnoresAnOldNodesKey(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.RadosGW)
	project, ctx := acctest.NewProject(t), t.Context()
	web := project.NewNode("web")
	keys, err := project.Swift.ContainerKeys(ctx, web.Container())
	acctest.Must(t, err)
	signer, err := project.Swift.Signer(ctx, web.Container(), swift.Scheme{Digest: swift.SHA256}, keys[0])
	acctest.Must(t, err)
	web.Format, web.Method, web.KeySHA256 = 1, nil, fmt.Sprintf("%x", sha256.Sum256([]byte(keys[0])))
	web.StatusURL = signer.URL(http.MethodPut, "status", swift.Forever)
	acctest.Contains(t, fmt.Sprint(project.Nodes().CheckKey(ctx, web)), `node "web" cannot read its runs`, "refuses its URLs", "RadosGW takes only account keys", "replace the node")
}
