package filestore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// listingPatience is how long a listing may lag behind a write.
const listingPatience = 2 * time.Minute

// mark writes an object that others find by listing, and so returns only when the listing shows it.
func (c container) mark(ctx context.Context, name string, body []byte, lifetime time.Duration) error {
	return c.untilListed(ctx, name, true, func(ctx context.Context) error {
		if lifetime == 0 {
			return c.objects.Put(ctx, c.name, name, body)
		}
		return c.objects.PutTemporary(ctx, c.name, name, body, lifetime)
	})
}

// unmark undoes mark.
func (c container) unmark(ctx context.Context, name string) error {
	return c.untilListed(ctx, name, false, func(ctx context.Context) error { return c.objects.Delete(ctx, c.name, name) })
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
		names, err := c.objects.List(ctx, c.name, name)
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
	names, err := c.objects.List(ctx, c.name, prefix)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, prefix)
		if delimiter != "" {
			names[i], _, _ = strings.Cut(names[i], delimiter)
		}
	}
	return slices.Compact(names), store.IgnoreNotFound(err)
}
