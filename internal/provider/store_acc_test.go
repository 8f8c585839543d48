//go:build acceptance

package provider_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	nodeAgent  = "agent = data.heat_agent.linux.artifact"
	withDelete = `actions = ["CREATE", "UPDATE", "DELETE"]`
)

func storeOverride(address string) string {
	return fmt.Sprintf("endpoint_overrides = { object-store = %q }", address)
}

func TestAccStoreThatTakesNoSignedURLIsNamedAndLeftClean(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	lab := acctest.NewFaultLab(t)
	project, address := lab.Project, lab.Project.UnsignedStore()
	setting := "put tempurl before authtoken"
	if acctest.OnRadosGW() {
		setting = "rgw_swift_account_in_url = true"
	}
	server := project.NewServer()
	there := openstack.NewCloud(project.Options(map[string]string{openstack.ObjectStore: address}))
	held := func() string {
		client := swift.New(there, "")
		containers, err := client.ListContainers(t.Context(), "")
		acctest.Must(t, err)
		keys, err := client.AccountKeys(t.Context())
		acctest.Must(t, err)
		return fmt.Sprint(containers, keys)
	}
	before := held()

	lab.Write(project.Provider(storeOverride(address)), acctest.NodeWith("count = 3", `name = "web-${count.index}"`, nodeAgent))
	acctest.Lacks(t, lab.ApplyFails("Cannot create the node", "the object store at "+address, setting, "use an S3 bucket"), "temp_url_sig")
	lab.Write(project.Provider(storeOverride(address)), lab.NoteConfig(1), acctest.OnServer(fmt.Sprintf("%q", server.ID), "site"))
	lab.ApplyFails("Cannot create the deployment", setting)
	if after := held(); after != before || project.ConfigNames() != "note" {
		t.Fatalf("the store held %s, and now %s; Heat has %s", before, after, project.ConfigNames())
	}
}

func storeProxy(t *testing.T, edit func(*http.Response)) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.StorePort(t))})
	proxy.ModifyResponse = func(reply *http.Response) error {
		edit(reply)
		return nil
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAccStoreAddressForMachines(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	project := acctest.NewProject(t)
	w := project.Workspace()
	override := storeProxy(t, func(*http.Response) {}) + project.AccountPath()
	closed := httptest.NewServer(nil)
	closed.Close()
	for i, c := range []struct{ setting, want string }{
		{"", override},
		{fmt.Sprintf("node_object_store_url = %q", closed.URL+project.AccountPath()), closed.URL}, // only machines reach it
	} {
		w.Write(project.Provider(storeOverride(override), c.setting), acctest.NodeWith(fmt.Sprintf(`name = "web-%d"`, i), nodeAgent))
		w.Apply("-replace=" + acctest.WebNode)
		if userData := w.Attr(acctest.WebNode, "user_data"); strings.Count(userData, c.want) != 3 || strings.Count(userData, "?temp_url_sig") != 3 {
			t.Fatalf("not all three URLs start with %s:\n%s", c.want, userData)
		}
	}
}

func TestAccStoreKeyOutlivesAReplicaThatLags(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift)
	for _, old := range []bool{false, true} {
		t.Run(fmt.Sprint("old store ", old), func(t *testing.T) {
			t.Parallel()
			project := acctest.NewProject(t)
			w, store := project.Workspace(), project.Store()
			var staleReplies atomic.Int32
			provider := project.Provider(storeOverride(storeProxy(t, func(reply *http.Response) {
				if reply.Request.Method == http.MethodHead && strings.HasSuffix(reply.Request.URL.Path, store) && staleReplies.Add(-1) >= 0 {
					reply.Header.Del("X-Container-Meta-Temp-Url-Key")
					reply.Header.Del("X-Container-Meta-Temp-Url-Key-2")
				}
			}) + project.AccountPath()))
			create := func(count int) {
				w.Write(provider, acctest.NodeWith(fmt.Sprint("count = ", count), `name = "web-${count.index}"`, nodeAgent))
				w.Apply()
			}
			first := 1
			if old {
				store, first = "terraform-provider-heat", 0
				acctest.Must(t, project.Swift.PutContainer(t.Context(), store, swift.NewKey()))
			}
			create(first)
			before, err := project.Swift.ContainerKeys(t.Context(), store)
			acctest.Must(t, err)
			staleReplies.Store(3)
			create(first + 1)
			after, err := project.Swift.ContainerKeys(t.Context(), store)
			if before.Best() == "" || !slices.Contains(after[:], before.Best()) || staleReplies.Load() == 3 || err != nil {
				t.Fatalf("the keys were %q, and are %q (%v)", before, after, err)
			}
		})
	}
}

func TestAccStoreLosesTheRunContainersOfAKilledApply(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	server := lab.Project.NewServer()
	id := fmt.Sprintf("%q", server.ID)
	runContainers := func() int { return len(lab.Project.SwiftNames("", "heat-run-")) }
	lab.Write(lab.Proxy.Provider(), lab.NoteConfig(1), acctest.OnServer(id, "other", "wait = false"))
	lab.Apply()

	lab.Write(lab.Proxy.Provider(), lab.NoteConfig(1), acctest.OnServer(id, "other", "wait = false"), acctest.OnServer(id, "site"))
	lab.MustKill("apply", http.MethodPost, "/software_configs$", false)
	if runContainers() != 2 {
		t.Fatalf("the kill left %d containers", runContainers())
	}
	lab.Write(lab.Proxy.Provider(), lab.NoteConfig(1), acctest.OnServer(id, "other", "wait = false"), acctest.OnServer(id, "site", "wait = false"))
	lab.Apply()
	if runContainers() != 2 {
		t.Fatalf("two pending runs have %d containers", runContainers())
	}

	t.Log("a kill after the result is recorded")
	acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)
	lab.Write(lab.Proxy.Provider(), lab.NoteConfig(1), acctest.OnServer(id, "other"), acctest.OnServer(id, "site"))
	removal := http.MethodPost // Swift's key goes first
	if acctest.Has(acctest.S3) {
		removal = http.MethodDelete
	}
	lab.MustKill("apply", removal, "/heat-run-", false)
	lab.Apply()
	lab.Write(lab.Proxy.Provider(), lab.NoteConfig(1), acctest.OnServer(id, "other"), acctest.OnServer(id, "site"), acctest.OnServer(id, "third"))
	lab.Apply()
	if runContainers() != 0 {
		t.Fatalf("%d containers are left", runContainers())
	}
	lab.ExpectRuns("other CREATE 1", "site CREATE 1", "third CREATE 1")
}

// fillUp calls add until it meets a limit, which must be near the expected one.
func fillUp(t *testing.T, expected int, add func(ctx context.Context, i int) error) {
	t.Helper()
	workers, ctx := errgroup.WithContext(t.Context())
	var next atomic.Int32
	const atOnce = 4
	for range atOnce {
		workers.Go(func() (err error) {
			// The last places are filled one by one, as the limit is not exact for requests that come together.
			for i := int(next.Add(1)); err == nil && i < expected-20; i = int(next.Add(1)) {
				err = add(ctx, i)
			}
			return err
		})
	}
	err := workers.Wait()
	for i := expected; err == nil && i < expected+30; i++ {
		err = add(t.Context(), i)
	}
	if !openstack.IsLimit(err) {
		t.Fatalf("no limit near %d: %v", expected, err)
	}
}

func TestAccLimitOfContainersIsNamedAndStopsOnlyNewNodes(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.RadosGW)
	lab := acctest.NewFaultLab(t, "first")
	lab.Write(lab.Project.Provider(), acctest.NodeWith(`name = "first"`))
	lab.Apply()
	lab.BootNodes()
	prefix := acctest.Name("filler")
	fillUp(t, 1000, func(ctx context.Context, i int) error {
		return lab.Project.Swift.PutContainer(ctx, fmt.Sprint(prefix, "-", i), "")
	})
	shipped := filepath.Join(t.TempDir(), "shop.conf")
	existing := acctest.NodeWith(`name = "first"`, nodeAgent, "upgrade_agent = true") + fmt.Sprintf(`
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = heat_node.web.id
  script    = "test -s %[1]s"
  files     = { %[1]q = { content = "workers = 4" } }
}
`, shipped)
	lab.Write(lab.Project.Provider(), existing)
	lab.Apply()
	if agents := lab.Project.SwiftNames(lab.Project.Store(), "agent-"); len(agents) != 1 {
		t.Fatalf("the store has the agents %v", agents)
	}
	lab.Write(lab.Project.Provider(), existing, `resource "heat_node" "second" { name = "second" }`)
	lab.ApplyFails("TooManyBuckets", "limit of containers, max_buckets", "1000 by default")
	if names := lab.Project.SwiftNames(lab.Project.Store(), "node-"); len(names) != 1 {
		t.Fatalf("the store has the names %v", names)
	}
}

func TestAccLimitOfConfigsIsNamedAndStopsNoDestroy(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.ConfigQuota)
	lab := acctest.NewFaultLab(t, "web")
	server := lab.Project.NewServer()
	acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)
	write := func(lines ...string) {
		lines = append(lines, withDelete)
		lab.Write(lab.Project.Provider(), acctest.WebNodeBlock, lab.NoteConfig(1), acctest.NoteDeployment("site", 1, lines...),
			acctest.OnServer(fmt.Sprintf("%q", server.ID), "stock", append(lines, "depends_on = [heat_software_deployment.site]")...))
	}
	write()
	lab.MustFinish("apply")
	addConfig := func(ctx context.Context, _ int) error {
		_, err := lab.Project.Heat.CreateConfig(ctx, wire.Config{Name: "filler", Group: wire.GroupScript, Config: wire.Quote("")})
		return err
	}
	fillUp(t, 500, addConfig) // the lab's setting
	write("triggers = 2")
	lab.ApplyFails("per tenant, 500", "max_software_configs_per_tenant")
	lab.Run(0, "destroy", "-auto-approve", "-target=heat_software_deployment.stock")
	fillUp(t, 0, addConfig)
	lab.Destroy()
	lab.ExpectRuns("site CREATE 1", "stock CREATE 1", "site DELETE 1", "stock DELETE 1")
}
