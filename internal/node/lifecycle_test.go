package node_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
)

// emptyCloud is a project with no stack, deployment or server.
type emptyCloud struct{ node.Heat }

func (emptyCloud) Scope(context.Context) (openstack.Scope, error) { return openstack.Scope{}, nil }
func (emptyCloud) AuthURL(context.Context) (string, error)        { return "https://keystone.invalid", nil }
func (emptyCloud) Authorities(context.Context) (string, error)    { return "", nil }

func (emptyCloud) ListDeployments(context.Context, string) ([]heat.Deployment, error) {
	return nil, nil
}

func (emptyCloud) UnusedConfigs(context.Context) ([]heat.ConfigSummary, error) { return nil, nil }

func nodesIn(objects store.Store) *node.Nodes {
	return node.New(node.Config{Store: objects, Heat: emptyCloud{}, Cloud: emptyCloud{}, Owner: "shop"})
}

// killedAt fails the write with this number, counting from 0, and all later ones.
func killedAt(memory *memstore.Store, number int32) store.Store {
	var writes atomic.Int32
	return memory.Watched(func(memstore.Write) error {
		if writes.Add(1) > number {
			return errKilled
		}
		return nil
	})
}

var errKilled = errors.New("killed")

func TestACreateThatIsKilledAtAnyWriteLeavesNoTwin(t *testing.T) {
	for number, killed := int32(0), true; killed; number++ {
		memory, ctx := memstore.New(), t.Context()
		_, err := nodesIn(killedAt(memory, number)).Create(ctx, node.Spec{Name: "web"})
		killed = errors.Is(err, errKilled)
		made, err := nodesIn(memory).Create(ctx, node.Spec{Name: "web"})
		if err != nil {
			t.Fatalf("after a kill at write %d: %v", number, err)
		}
		containers, _ := memory.ListContainers(ctx, "heat-node-")
		err = nodesIn(memory).CheckKey(ctx, made)
		if err != nil || !slices.Equal(containers, []string{made.Container()}) {
			t.Fatalf("a kill at write %d leaves %q (%v)", number, containers, err)
		}
	}
}

func TestADeleteThatIsKilledAtAnyWriteIsFinished(t *testing.T) {
	for number, killed := int32(0), true; killed; number++ {
		memory, ctx := memstore.New(), t.Context()
		made, err := nodesIn(memory).Create(ctx, node.Spec{Name: "web"})
		if err != nil {
			t.Fatal(err)
		}
		err = nodesIn(killedAt(memory, number)).Delete(ctx, made.ID, made.Name, made.Claim)
		killed = errors.Is(err, errKilled)

		next := nodesIn(memory)
		found, err := next.Get(ctx, made.ID)
		if err == nil {
			err = next.CheckKey(ctx, found)
		}
		if errors.Is(err, channel.ErrGone) {
			err = next.FinishDelete(ctx, made.ID, made.Name)
		} else if err == nil {
			err = next.Delete(ctx, made.ID, made.Name, made.Claim)
		}
		if err != nil || !slices.Equal(memory.Paths(), []string{memstore.Shared + "/"}) {
			t.Fatalf("a kill at write %d leaves %q (%v)", number, memory.Paths(), err)
		}
	}
}
