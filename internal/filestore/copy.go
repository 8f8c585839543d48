package filestore

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// copier gives an owner the parts of a stored set.
type copier struct {
	shared
	from storedSet
}

func (c copier) sendAll(ctx context.Context, owner Owner, parts []part) error {
	stored := map[string]bool{}
	for _, next := range c.from.parts {
		stored[next.name] = true
	}
	return each(ctx, parts, func(ctx context.Context, next part) error {
		done, err := c.startTransfer(ctx)
		if err != nil {
			return err
		}
		defer done()
		original, name := c.from.object(next.name), owner.object(next.name)
		switch {
		case original == name: // the source has gone, and the owner's own copy lacks this part
			err = store.ErrNotFound
		case stored[next.name]:
			err = c.objects.Copy(ctx, c.container, original, name, next.size)
		default:
			err = c.packOld(ctx, name, next)
		}
		if store.IsNotFound(err) {
			return fmt.Errorf("%w: the container %s lacks the content of %s", ErrMissing, c.container, next.describe())
		}
		if err != nil {
			return fmt.Errorf("copying %s within the object store: %w", next.describe(), err)
		}
		return nil
	})
}
