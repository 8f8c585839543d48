package tf

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// deleteGrace is how long Terraform may take from one delete, or from a create, to the next delete.
	deleteGrace = 3 * time.Second
	deleteLook  = 100 * time.Millisecond
)

// Deletes follows the deletes of one provider block. A resource that changes its address with no moved block is
// created and destroyed at the same time, and Terraform tells neither of the other.
type Deletes struct{ begun, ended atomic.Int64 }

// Begin starts every Delete of a type with unique names.
func (d *Deletes) Begin() (end func()) {
	d.begun.Add(1)
	return func() { d.ended.Add(1) }
}

// CreateAfter repeats a create that finds its name taken, for as long as a delete may yet free it.
func (d *Deletes) CreateAfter(ctx context.Context, create func() error) error {
	for {
		ended := d.ended.Load()
		err := create()
		if _, taken := errors.AsType[*openstack.ExistsError](err); !taken {
			return err
		}
		for giveUp := time.Now().Add(deleteGrace); d.ended.Load() == ended; {
			if d.begun.Load() == ended && time.Now().After(giveUp) || openstack.Sleep(ctx, deleteLook) != nil {
				return err
			}
		}
	}
}
