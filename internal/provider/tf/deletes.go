package tf

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// deleteGrace is how long a create waits for Terraform to start a delete, when none is running.
	deleteGrace        = 3 * time.Second
	deletePollInterval = 100 * time.Millisecond
)

// Deletes counts the deletes of one provider block, so that a create can wait for a name to be freed. A resource that
// changes its address with no moved block is created and destroyed at the same time, and Terraform tells neither of the other.
type Deletes struct{ begun, ended atomic.Int64 }

// Begin counts a delete as running until end is called. Every Delete of a type with unique names starts with it.
func (d *Deletes) Begin() (end func()) {
	d.begun.Add(1)
	return func() { d.ended.Add(1) }
}

// CreateAfter calls create. If that finds its name taken, it is called again whenever a delete ends, until no delete
// is running and none has begun for deleteGrace.
func (d *Deletes) CreateAfter(ctx context.Context, create func() error) error {
	for {
		ended := d.ended.Load()
		err := create()
		if _, taken := errors.AsType[*openstack.ExistsError](err); !taken {
			return err
		}
		for giveUp := time.Now().Add(deleteGrace); d.ended.Load() == ended; {
			if d.begun.Load() == ended && time.Now().After(giveUp) || openstack.Sleep(ctx, deletePollInterval) != nil {
				return err
			}
		}
	}
}
