package policy

import (
	"context"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
)

// Coordinator is what all the resources of one provider share. The zero value is ready.
type Coordinator struct {
	// acting lets one action run on a cluster at a time, and scanning one search of its bindings.
	acting, scanning keyed.Locks
	names            keyed.Locks
	// policyOf maps a binding's id to its policy's, which never changes.
	policyOf sync.Map
	// refusals maps a cluster's id to the error by which Senlin last said that it is locked, until an action gets through.
	// It is shared because a policy that waits for its turn behind another never hears from Senlin itself.
	refusals sync.Map
	// detaching maps a policy's id to a channel that is closed when its resource has detached what it means to.
	detaching sync.Map
}

// lockRefusal returns nil unless the cluster was locked when a policy last tried to act on it.
func (c *Coordinator) lockRefusal(clusterID string) error {
	stored, _ := c.refusals.Load(clusterID)
	refusal, _ := stored.(error)
	return refusal
}

// announceDetaching makes awaitDetaching wait until done, which may be called more than once.
func (c *Coordinator) announceDetaching(policyID string) (done func()) {
	finished := make(chan struct{})
	c.detaching.Store(policyID, finished)
	return sync.OnceFunc(func() { close(finished) })
}

func (c *Coordinator) awaitDetaching(ctx context.Context, policyID string) {
	if finished, ok := c.detaching.Load(policyID); ok {
		select {
		case <-finished.(chan struct{}):
		case <-ctx.Done():
		}
	}
}
