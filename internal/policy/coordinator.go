package policy

import (
	"context"
	"sync"
)

// Coordinator is what all the resources of one provider share. The zero value is ready.
type Coordinator struct {
	// acting lets one action run on a cluster at a time, and scanning one search of its bindings.
	acting, scanning keyedLock
	names            keyedLock
	// policyOf maps a binding's id to its policy's, which never changes.
	policyOf sync.Map
	// detaching maps a policy's id to a channel that is closed when its resource has detached what it means to.
	detaching sync.Map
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

// keyedLock is a mutex for each key, which a cancelled caller stops waiting for.
type keyedLock struct{ slots sync.Map }

func (l *keyedLock) lock(ctx context.Context, key string) (unlock func(), err error) {
	entry, _ := l.slots.LoadOrStore(key, make(chan struct{}, 1))
	slot := entry.(chan struct{})
	select {
	case slot <- struct{}{}:
		return func() { <-slot }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
