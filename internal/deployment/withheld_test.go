package deployment_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// closedStore refuses the first request of every read of a node.
type closedStore struct{ store.Store }

func (closedStore) HasContainer(context.Context, string) (bool, error) { return false, store.ErrDenied }

// shutOut returns a process that the store refuses, and that is killed at its first write to Heat.
func (p *project) shutOut(isReader bool) *deploymenttest.Process {
	c := p.NewProcess(0)
	c.Nodes = node.New(node.Config{Store: closedStore{p.Store}, Heat: c, Nova: c, Cloud: c})
	c.Deployer = deployment.New(c, softwareconfig.New(c), c.Nodes.Channels(), "shop")
	c.Deployer.Withheld = func(_ context.Context, err error) bool { return isReader && errors.Is(err, store.ErrDenied) }
	return c
}

func TestARefreshThatTheStoreRefuses(t *testing.T) {
	for status, wait := range map[string]bool{heat.DeploymentComplete: true, heat.DeploymentInProgress: false} {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t)
			spec := p.release("1")
			spec.Wait = wait
			must(t, p.apply(p.newProcess(), spec))
			time.Sleep(time.Minute)

			reader := p.shutOut(true)
			read, err := reader.Deployer.Read(t.Context(), p.ref())
			must(t, err)
			if read.Status != status || read.Due != "" || !read.MachineUnread || reader.Killed() {
				t.Errorf("a reader finds %s, due %q, and has written: %t", read.Status, read.Due, reader.Killed())
			}
			read.KeepFromState(deployment.DueDrifted, "/etc/shop")
			if read.Due != deployment.DueDrifted || read.Drift != "/etc/shop" {
				t.Errorf("the drift in state has become %q, due %q", read.Drift, read.Due)
			}

			_, err = p.shutOut(false).Deployer.Read(t.Context(), p.ref())
			if !errors.Is(err, store.ErrDenied) {
				t.Errorf("for a member the refusal gives %v", err)
			}
			read, err = p.newProcess().Deployer.Read(t.Context(), p.ref())
			must(t, err)
			read.KeepFromState(deployment.DueDrifted, "/etc/shop")
			if read.Due != "" || read.Drift != "" {
				t.Errorf("drift that the machine no longer reports is kept: %q", read.Drift)
			}
		})
	}
}
