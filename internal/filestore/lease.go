package filestore

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
)

const (
	// leaseInfix is in the name of each holder that is a Lease.
	leaseInfix    = "-lease-"
	leaseLifetime = time.Minute
)

// Lease is a hold that lasts only as long as its process. If that is killed, ReleaseLapsed or ReleaseNode drops it.
type Lease struct {
	container
	holder   string
	stop     chan struct{}
	renewing sync.WaitGroup
}

// Lease returns one that holds nothing yet, and belongs to a node. The caller must Release it.
func (s *Store) Lease(ctx context.Context, nodeID string) (*Lease, error) {
	name, err := s.objects.OpenShared(ctx)
	if err != nil {
		return nil, err
	}
	l := &Lease{container: container{s, name}, holder: nodeID + leaseInfix + rand.Text(), stop: make(chan struct{})}
	if err := l.renew(ctx); err != nil {
		return nil, fmt.Errorf("noting in the object store that the files are in use: %w", err)
	}
	l.renewing.Go(func() {
		for {
			select {
			case <-l.stop:
				return
			case <-time.After(leaseLifetime / 6):
				_ = l.renew(context.WithoutCancel(ctx)) // the next try may still be in time
			}
		}
	})
	return l, nil
}

func (l *Lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, leaseLifetime/2)
	defer cancel()
	return l.objects.PutTemporary(ctx, l.name, leasePrefix+l.holder, nil, leaseLifetime)
}

// Put is Store.Put with the lease as the holder.
func (l *Lease) Put(ctx context.Context, set *fileset.Set) error {
	return l.hold(ctx, l.holder, set.Digest, set)
}

// Release ends the lease first, so that ReleaseLapsed finishes whatever this leaves.
func (l *Lease) Release(ctx context.Context) error {
	close(l.stop)
	l.renewing.Wait()
	if err := l.objects.Delete(ctx, l.name, leasePrefix+l.holder); err != nil {
		return err
	}
	return l.Store.Release(ctx, l.holder)
}

// ReleaseLapsed drops the leases of killed processes, and removes what no hold needs any more.
func (s *Store) ReleaseLapsed(ctx context.Context) error {
	c, err := s.find(ctx)
	if err != nil {
		return ignoreMissing(err)
	}
	return c.releaseIf(ctx, "", func(holder, _ string) (bool, error) {
		if !strings.Contains(holder, leaseInfix) {
			return false, nil
		}
		live, err := c.unexpired(ctx, []string{leasePrefix + holder})
		return err == nil && len(live) == 0, err
	})
}
