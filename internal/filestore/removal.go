package filestore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	// removalLifetime is how long the removal of a killed apply holds up others. A live one renews its announcement.
	removalLifetime = 45 * time.Second
	renewalInterval = 5 * time.Second
	// renewalPatience stops a removal that cannot renew, early enough for its last deletes to land while others still wait.
	renewalPatience = 25 * time.Second
	// removalPatience has room for the removal of the largest set from a slow store.
	removalPatience = 30 * time.Minute
)

var errNotRenewed = fmt.Errorf("the object store took and listed no write for %s, so it was not safe to go on; apply again", renewalPatience)

// asRemoval does work that deletes content, and has holders in every pipeline wait for it. Removals may overlap.
func (c container) asRemoval(ctx context.Context, work func(context.Context) error) error {
	if _, err := c.removals(ctx); err != nil { // clears what killed applies have left
		return err
	}
	name := removalPrefix + rand.Text()
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	overdue := time.AfterFunc(renewalPatience, func() { stop(errNotRenewed) })
	defer overdue.Stop()
	announce := func() error {
		began := time.Now()
		err := c.mark(working, name, nil, removalLifetime)
		if err == nil {
			overdue.Reset(renewalPatience - time.Since(began))
		}
		return err
	}
	err := announce()
	if err == nil {
		err = whileRenewing(announce, func() error { return work(working) })
	}
	if err != nil { // a delete may still be on its way, so the announcement is left to expire
		if errors.Is(context.Cause(working), errNotRenewed) {
			return errNotRenewed
		}
		return err
	}
	return c.objects.Delete(ctx, c.name, name)
}

// whileRenewing returns only when no renewal is under way, as a late one would bring the announcement back.
func whileRenewing(renew, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(renewalInterval):
			_ = renew() // the work is stopped if this keeps failing
		}
	}
}

// removals returns the announcements of the removals that are under way.
func (c container) removals(ctx context.Context) (names []string, err error) {
	listed, err := c.objects.List(ctx, c.name, removalPrefix)
	if err != nil {
		return nil, err
	}
	return c.unexpired(ctx, listed)
}

// unexpired deletes the others, as an object that has expired stays in the listing.
func (c container) unexpired(ctx context.Context, names []string) (live []string, err error) {
	for _, name := range names {
		exists, err := store.Has(ctx, c.objects, c.name, name)
		if exists {
			live = append(live, name)
		} else if err == nil {
			err = c.objects.Delete(ctx, c.name, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return live, nil
}

// awaitRemovals waits for those that are under way now. A later one sees what the caller has written.
func (c container) awaitRemovals(ctx context.Context) error {
	names, err := c.removals(ctx)
	if len(names) == 0 {
		return err
	}
	tflog.Info(ctx, "Waiting for the removal of unused files from the object store", map[string]any{"container": c.name})
	patience, cancel := context.WithTimeout(ctx, removalPatience)
	defer cancel()
	err = openstack.Wait(patience, func(ctx context.Context) (bool, error) {
		live, err := c.unexpired(ctx, names)
		if err == nil {
			names = live
		}
		return len(names) == 0, err
	})
	if err != nil {
		return fmt.Errorf("waiting for an apply to finish removing unused files, which it announced in %s/%s: %w", c.name, names[0], err)
	}
	return nil
}
