package oncall_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oncall"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestOverviewOfANode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		watched := func(spec *deployment.Spec) {
			spec.Inline.Extras.Check = "true"
			spec.InlineDigest, spec.Wait = spec.Inline.Digest(), true
		}
		drifted, repaired := r.start("drifted", watched), r.start("repaired", watched)
		r.end(drifted, wire.Result{})
		r.end(repaired, wire.Result{})
		r.end(r.start("failed", waited), wire.Result{ExitCode: 1})
		r.end(r.start("failed unseen", unwatched), wire.Result{ExitCode: 1})
		r.end(r.start("succeeded unseen", unwatched), wire.Result{})
		r.print(r.start("running", unwatched), "")
		r.start("waiting", unwatched)
		r.put(r.machine.Node.StatusURL, wire.Status{
			AgentVersion: "0.4.0", Running: "migrate", CloudInit: &wire.CloudInit{Status: wire.CloudInitDegraded},
			Drift: map[string]wire.Drift{drifted.Delivery.DeploymentID: {RunID: drifted.ID}, repaired.Delivery.DeploymentID: {RunID: "earlier"}},
		})
		describe := func() string {
			all, err := r.viewer().Overviews(t.Context(), []*node.Node{r.machine.Node})
			must(t, err)
			o := all[0]
			return fmt.Sprintf("%s %s %s %t %q %q %q %q", o.Name, o.Agent, o.FirstBoot, o.Silent, o.Running, o.Waiting, o.Failed, o.Drifted)
		}
		got, want := describe(), `web 0.4.0 degraded false ["running" "migrate"] ["waiting"] ["failed" "failed unseen"] ["drifted"]`
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		time.Sleep(10 * time.Minute)
		got, want = describe(), `web 0.4.0 degraded true ["running"] ["waiting"] ["failed" "failed unseen"] ["drifted"]`
		if got != want {
			t.Errorf("later got %s, want %s", got, want)
		}
	})
}

// countedStore counts the reads that are a request each.
type countedStore struct {
	store.Store
	requests atomic.Int64
}

func (s *countedStore) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	s.requests.Add(1)
	return s.Store.Get(ctx, container, name, limit)
}

func (s *countedStore) Stat(ctx context.Context, container, name string) (store.Info, error) {
	s.requests.Add(1)
	return s.Store.Stat(ctx, container, name)
}

func (s *countedStore) List(ctx context.Context, container, prefix string) ([]string, error) {
	s.requests.Add(1)
	return s.Store.List(ctx, container, prefix)
}

func (s *countedStore) ListContainers(ctx context.Context, prefix string) ([]string, error) {
	s.requests.Add(1)
	return s.Store.ListContainers(ctx, prefix)
}

type countedHeat struct {
	*deploymenttest.Process
	requests atomic.Int64
}

func (h *countedHeat) ListDeployments(ctx context.Context, serverID string) ([]heat.Deployment, error) {
	h.requests.Add(1)
	return h.Process.ListDeployments(ctx, serverID)
}

func (h *countedHeat) ScanDeployments(ctx context.Context, serverID string, pick heat.Picker) ([]heat.Deployment, error) {
	h.requests.Add(1)
	return h.Process.ScanDeployments(ctx, serverID, pick)
}

func (h *countedHeat) IsSmallerThan(ctx context.Context, count int) (bool, error) {
	h.requests.Add(1)
	return h.Process.IsSmallerThan(ctx, count)
}

func (h *countedHeat) GetConfig(ctx context.Context, id string) (wire.Config, error) {
	h.requests.Add(1)
	return h.Process.GetConfig(ctx, id)
}

// countRequests returns how many a new process makes for some work.
func countRequests(project *deploymenttest.Project, work func(oncall.Viewer)) (toStore, toHeat int64) {
	objects, client := &countedStore{Store: project.Store}, &countedHeat{Process: project.NewProcess(0)}
	nodes := node.New(node.Config{Store: objects, Heat: client, Nova: client, Cloud: client, Owner: "shop"})
	work(oncall.Viewer{Nodes: nodes, Deployer: deployment.New(client, softwareconfig.New(client), nodes.Channels(), "shop")})
	return objects.requests.Load(), client.requests.Load()
}

func TestOverviewsOf200NodesTakeNoMoreRequestsThanTheirRefresh(t *testing.T) {
	const size, listings = 200, 2
	project, ctx := deploymenttest.NewProject(), t.Context()
	pipeline := project.NewProcess(deploymenttest.Never)
	var refs []deployment.Ref
	for i := range size {
		made, err := pipeline.Nodes.Create(ctx, node.Spec{Name: fmt.Sprint("web-", i)})
		must(t, err)
		spec := specOf(made.ID, "shop")
		spec.Actions = []string{wire.ActionUpdate} // so it is complete without a machine
		deployed, err := pipeline.Deployer.Create(ctx, spec)
		must(t, err)
		refs = append(refs, deployed.Ref())
	}
	refreshStore, refreshHeat := countRequests(project, func(viewer oncall.Viewer) {
		for _, ref := range refs {
			_, err := viewer.Nodes.Get(ctx, ref.ServerID)
			must(t, err)
			_, err = viewer.Nodes.RecentStatus(ctx, ref.ServerID)
			must(t, err)
			_, err = viewer.Deployer.Read(ctx, ref)
			must(t, err)
		}
	})
	toStore, toHeat := countRequests(project, func(viewer oncall.Viewer) {
		nodes, err := viewer.Nodes.List(ctx)
		must(t, err)
		overviews, err := viewer.Overviews(ctx, nodes)
		if err != nil || len(overviews) != size {
			t.Fatalf("got %d overviews: %v", len(overviews), err)
		}
	})
	t.Logf("requests to the store and to Heat: %d and %d, and in a refresh %d and %d", toStore, toHeat, refreshStore, refreshHeat)
	if toStore > refreshStore+listings || toHeat > refreshHeat {
		t.Error("that is more than a refresh and the listings of the nodes")
	}
}
