package swift

import (
	"context"
	"crypto/rand"
	"fmt"
	random "math/rand/v2"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// lockLifetime frees the lock of a killed apply. A holder makes only a few requests.
	lockLifetime = 20 * time.Second
	lockPatience = 3 * lockLifetime
	lockJitter   = 200 * time.Millisecond
)

// Lock keeps other processes from the same subject in a container. Each contender writes an object and then lists
// them all, so of two that overlap at least one sees the other, and steps back. That is exact where listings are, as
// on RadosGW.
func (c *Client) Lock(ctx context.Context, container, subject string) (unlock func(), err error) {
	prefix := "lock-" + subject + "-"
	own := prefix + rand.Text()
	unlock = func() {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		_ = c.DeleteObject(ctx, container, own) // else it expires
	}
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	err = openstack.Wait(patience, func(ctx context.Context) (bool, error) {
		if err := c.PutObject(ctx, container, own, []byte("{}"), lockLifetime); err != nil {
			return false, err
		}
		contended, err := c.isContended(ctx, container, prefix, own)
		if contended {
			unlock()
			err = openstack.Sleep(ctx, random.N(lockJitter))
		}
		return !contended, err
	})
	if err != nil {
		unlock()
		return nil, fmt.Errorf("taking a lock in the container %s: %w", container, err)
	}
	return unlock, nil
}

func (c *Client) isContended(ctx context.Context, container, prefix, own string) (bool, error) {
	names, err := c.ListObjects(ctx, container, prefix)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		if name == own {
			continue
		}
		// An object that has expired stays in the listing until it is deleted.
		if held, err := c.HasObject(ctx, container, name); held || err != nil {
			return held, err
		}
		if err := c.DeleteObject(ctx, container, name); err != nil {
			return false, err
		}
	}
	return false, nil
}
