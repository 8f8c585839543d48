package filestore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// listingPatience is how long a listing may lag behind a write.
const listingPatience = 2 * time.Minute

// mark writes an object that others find by listing, and so returns only when the listing shows it.
func (c container) mark(ctx context.Context, name string, body []byte, lifetime time.Duration) error {
	return c.untilListed(ctx, name, true, func(ctx context.Context) error { return c.swift.PutObject(ctx, c.name, name, body, lifetime) })
}

// unmark undoes mark.
func (c container) unmark(ctx context.Context, name string) error {
	return c.untilListed(ctx, name, false, func(ctx context.Context) error { return c.swift.DeleteObject(ctx, c.name, name) })
}

// untilListed repeats the write, as each one has Swift try again to bring the listing up to date.
func (c container) untilListed(ctx context.Context, name string, want bool, write func(context.Context) error) error {
	patience, cancel := context.WithTimeout(ctx, listingPatience)
	defer cancel()
	lagging := false
	err := openstack.Wait(patience, func(ctx context.Context) (bool, error) {
		if err := write(ctx); err != nil {
			return false, err
		}
		names, err := c.swift.ListObjects(ctx, c.name, name)
		lagging = lagging || err == nil
		return slices.Contains(names, name) == want, err
	})
	if lagging && errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("the listing of the container %s is more than %s behind its objects, so other applies could not tell which files are in use. Apply again later", c.name, listingPatience)
	}
	return err
}

// list returns what follows the prefix in each name that has it.
func (c container) list(ctx context.Context, prefix string) ([]string, error) {
	return c.listUpTo(ctx, prefix, "")
}

// listUpTo is list, with each result cut before a delimiter and given once.
func (c container) listUpTo(ctx context.Context, prefix, delimiter string) ([]string, error) {
	names, err := c.swift.ListAll(ctx, c.name, prefix, delimiter)
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, prefix), delimiter)
	}
	return names, openstack.IgnoreNotFound(err)
}
