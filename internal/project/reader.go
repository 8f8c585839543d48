package project

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Reader knows whether the credentials have only Keystone's reader role, and what has been kept from them.
// By default neither Swift nor RadosGW shows that role anything.
type Reader struct {
	cloud *openstack.Cloud
	// missed is set once a plan has gone on without something.
	missed atomic.Bool
}

// Is signs in. If that fails it is false, and the caller's next request says why.
func (r *Reader) Is(ctx context.Context) bool {
	scope, err := r.cloud.Scope(ctx)
	return err == nil && scope.ReadOnly
}

// Refused reports whether err is a refusal that the role explains. To any other credentials a refusal is a fault.
func (r *Reader) Refused(ctx context.Context, err error) bool {
	if openstack.IsRefusedToReader(err) {
		return true
	}
	api, answered := errors.AsType[*openstack.APIError](err)
	if answered && api.Service == "Swift" { // it came from something in front of the store
		return false
	}
	return errors.Is(err, store.ErrDenied) && r.Is(ctx)
}

// Withheld is Refused for a plan that goes on without what it asked for.
func (r *Reader) Withheld(ctx context.Context, err error) bool {
	refused := r.Refused(ctx, err)
	if refused {
		r.NoteMissed()
	}
	return refused
}

// NoteMissed is for something that a plan has not even asked for.
func (r *Reader) NoteMissed() { r.missed.Store(true) }

// Missed reports whether the plan has gone on without something.
func (r *Reader) Missed() bool { return r.missed.Load() }
