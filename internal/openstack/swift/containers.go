package swift

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

var (
	// ErrNameTaken is a container of another project. Unless RadosGW has implicit tenants, all projects share one set of names.
	ErrNameTaken = errors.New("another project has a container of that name")
	// ErrStillListed is a container that has lost its key and its objects. Swift keeps it until its listing has caught up.
	ErrStillListed = errors.New("the container's listing still shows objects that are gone")
)

// PutContainer makes a container and, unless key is empty, gives it that temp URL key.
//
// It is only for one that does not exist. While a server is down, Swift would make an empty copy of the container
// with no key, and answer from that. RadosGW would refuse at its limit of containers.
func (c *Client) PutContainer(ctx context.Context, container, key string) error {
	header := map[string]string{}
	if key != "" {
		header[containerKeyHeaders[0]] = key
	}
	landed := func(ctx context.Context) (bool, error) { return c.Exists(ctx, container) }
	// Swift makes the account with its first container, and answers 404 if it then remembers the account as missing.
	err := c.repeat(ctx, container, missingPauses, c.mayBeStale, func() error {
		_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container}, Header: header, Landed: landed})
		return err
	})
	if err == nil {
		c.made.Store(container, true)
	}
	api, answered := errors.AsType[*openstack.APIError](err)
	const advice = "Each heat_node takes a container, and so does each pending run on a stack's server. Remove some, or ask the operator to raise the limit."
	switch {
	case !answered:
		return err
	case c.mayBeStale(err):
		return fmt.Errorf("making the container %s: the project has no account in Swift. Ask the operator to make one, or to set account_autocreate: %w", container, err)
	case strings.Contains(api.Message, "BucketAlreadyExists"):
		return fmt.Errorf("making the container %s: %w", container, ErrNameTaken)
	case strings.Contains(api.Message, "TooManyBuckets"):
		return &openstack.LimitError{Err: err, Advice: "The project is at RadosGW's limit of containers, max_buckets (rgw_user_max_buckets), which is 1000 by default. " + advice}
	case strings.Contains(api.Message, "Reached container limit"):
		return &openstack.LimitError{Err: err, Advice: "The project is at Swift's limit of containers, max_containers_per_account. " + advice}
	}
	return err
}

// Exists reports whether the project has a container just now.
//
// On Swift the URL names the owner, and the account's listing may lag. On RadosGW that listing is exact, and to be
// let in proves nothing, as another project may have the name and let everyone in.
func (c *Client) Exists(ctx context.Context, container string) (bool, error) {
	names, err := c.ListContainers(ctx, container)
	if c.IsKnownRadosGW() {
		return slices.Contains(names, container), err
	}
	if err != nil && !openstack.HasStatus(err, http.StatusForbidden) { // Swift lets only owners list an account
		return false, err
	}
	_, err = c.metadata(ctx, container)
	return err == nil, openstack.IgnoreNotFound(err)
}

// ContainerAge goes by the store's clock alone.
func (c *Client) ContainerAge(ctx context.Context, container string) (time.Duration, error) {
	header, err := c.metadata(ctx, container)
	if err != nil {
		return 0, err
	}
	made, err := strconv.ParseFloat(header.Get("X-Timestamp"), 64)
	if err != nil {
		return 0, nil // what may be new is kept
	}
	return clockIn(header).Sub(time.Unix(int64(made), 0)), nil
}

// RemoveContainer deletes a container and all that it holds, which revokes its signed URLs. Its own keys go first,
// and then the known objects, which the listing may lack. It does not wait for a listing: see ErrStillListed.
func (c *Client) RemoveContainer(ctx context.Context, container string, known ...string) error {
	err := c.setMetadata(ctx, map[string]string{"X-Remove-Container-Meta-Temp-Url-Key": "x", "X-Remove-Container-Meta-Temp-Url-Key-2": "x"}, container)
	if openstack.HasStatus(err, http.StatusForbidden) {
		exists, existsErr := c.Exists(ctx, container)
		if !exists && existsErr == nil {
			return nil // ours is gone, and another project has taken its name
		}
	}
	if err != nil {
		return openstack.IgnoreNotFound(err)
	}
	if !c.IsKnownRadosGW() {
		if _, err := c.deleteInTurn(ctx, container, known); err != nil {
			return err
		}
	}
	// A write that was under way makes the container's delete a conflict, and shows in one of the next rounds.
	const idleRoundsAllowed = 2
	idleRounds := 0
	err = openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		names, err := c.ListObjects(ctx, container, "")
		if err != nil {
			return false, err
		}
		deleted, err := c.deleteAll(ctx, container, names)
		if err != nil {
			return false, err
		}
		gone, err := c.RemoveIfEmpty(ctx, container)
		if gone || err != nil {
			return gone, err
		}
		if deleted == 0 && !c.IsKnownRadosGW() {
			idleRounds++
		}
		if idleRounds == idleRoundsAllowed {
			return false, ErrStillListed
		}
		return false, nil
	})
	return openstack.IgnoreNotFound(err)
}

// deleteAll is deleteInTurn in several lanes, since a node's history can have thousands of objects.
func (c *Client) deleteAll(ctx context.Context, container string, names []string) (int, error) {
	const lanes, shortestLane = 16, 8
	var deleted atomic.Int64
	deletes, ctx := errgroup.WithContext(ctx)
	for lane := range slices.Chunk(names, max(len(names)/lanes+1, shortestLane)) {
		deletes.Go(func() error {
			count, err := c.deleteInTurn(ctx, container, lane)
			deleted.Add(int64(count))
			return err
		})
	}
	err := deletes.Wait()
	return int(deleted.Load()), err
}

// deleteInTurn counts the objects that were there to delete.
func (c *Client) deleteInTurn(ctx context.Context, container string, names []string) (deleted int, err error) {
	for _, name := range names {
		err := c.deleteObject(ctx, container, name)
		if err == nil {
			deleted++
		} else if !openstack.IsNotFound(err) {
			return deleted, err
		}
	}
	return deleted, nil
}

// RemoveIfEmpty reports whether the container is gone.
func (c *Client) RemoveIfEmpty(ctx context.Context, container string) (bool, error) {
	c.made.Delete(container)
	response, err := c.ask(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{container}, AlsoOK: []int{http.StatusConflict}})
	if err := openstack.IgnoreNotFound(err); err != nil {
		return false, err
	}
	return response.Status != http.StatusConflict, nil
}
