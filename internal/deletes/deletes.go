// Package deletes lets a create wait for a delete that frees its name. A resource that changes its address with no moved
// block is created and destroyed at the same time, and Terraform tells neither of the other.
package deletes

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// startWait is how long a create waits for Terraform to start a delete, when none is running.
	startWait    = 3 * time.Second
	pollInterval = 100 * time.Millisecond
)

// Counter counts the deletes of one provider block.
type Counter struct{ begun, ended atomic.Int64 }

// Begin counts a delete as running until end is called. Every Delete of a type with unique names starts with it.
func (c *Counter) Begin() (end func()) {
	c.begun.Add(1)
	return func() { c.ended.Add(1) }
}

// CreateAfter calls create. If that finds its name taken, it is called again whenever a delete ends, until no delete
// is running and none has begun for startWait.
func (c *Counter) CreateAfter(ctx context.Context, create func() error) error {
	for {
		ended := c.ended.Load()
		err := create()
		if _, taken := errors.AsType[*openstack.ExistsError](err); !taken {
			return err
		}
		anotherEnded := c.awaitEnd(ctx, ended)
		if !anotherEnded {
			return err
		}
	}
}

// awaitEnd reports whether more deletes than these have ended by the time it gives up.
func (c *Counter) awaitEnd(ctx context.Context, ended int64) bool {
	giveUp := time.Now().Add(startWait)
	for c.ended.Load() == ended {
		idle := c.begun.Load() == ended
		if idle && time.Now().After(giveUp) {
			return false
		}
		if err := openstack.Sleep(ctx, pollInterval); err != nil {
			return false
		}
	}
	return true
}
