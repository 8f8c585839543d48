package filestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const holdTries = 3

// errHoldLost is a hold that a pipeline with the same holder has released during the upload.
var errHoldLost = errors.New("another apply keeps removing the files while they are uploaded; apply again when it has ended")

// Put has a holder hold a set, and uploads what the store lacks of it. After an error the hold may exist, with some of
// the content: another Put goes on from there, and Release removes it.
func (s *Store) Put(ctx context.Context, holder string, set *fileset.Set) error {
	name, err := s.objects.OpenShared(ctx)
	if err != nil {
		return err
	}
	return container{s, name}.hold(ctx, holder, set.Digest, set)
}

// Hold is Put with no source. It returns ErrMissing unless the store has the whole set.
func (s *Store) Hold(ctx context.Context, holder, manifest string) error {
	c, err := s.find(ctx)
	if err != nil {
		return err
	}
	return c.hold(ctx, holder, manifest, nil)
}

func (c container) hold(ctx context.Context, holder, set string, source *fileset.Set) error {
	if err := checkHolder(holder); err != nil {
		return err
	}
	if !digestPattern.MatchString(set) {
		return fmt.Errorf("%q is not the SHA-256 of a list of files", set)
	}
	for try := 1; ; try++ {
		if err := c.holdOnce(ctx, holder, set, source); try == holdTries || !errors.Is(err, errHoldLost) {
			return err
		}
	}
}

func (c container) holdOnce(ctx context.Context, holder, set string, source *fileset.Set) error {
	for _, name := range []string{holderObject(set, holder), holdObject(set, holder)} {
		if err := c.mark(ctx, name, nil, 0); err != nil {
			return fmt.Errorf("noting in the object store that the files are in use: %w", err)
		}
	}
	if err := c.awaitRemovals(ctx); err != nil {
		return err
	}
	if whole, err := c.stillWhole(ctx, set); whole || err != nil {
		return err
	}
	unlock, err := c.busy.Lock(ctx, wholePrefix+set)
	if err != nil {
		return err
	}
	defer unlock()
	if whole, err := c.stillWhole(ctx, set); whole || err != nil {
		return err
	}
	c.whole.Forget(set)
	if err := c.complete(ctx, set, source); err != nil {
		return err
	}
	if held, err := store.Has(ctx, c.objects, c.name, holdObject(set, holder)); err != nil {
		return err
	} else if !held {
		return cmp.Or(c.unmark(ctx, wholePrefix+set), errHoldLost)
	}
	c.whole.Put(set, true)
	return nil
}

// stillWhole reports whether this process has seen all of a set, and no removal has begun on it since.
func (c container) stillWhole(ctx context.Context, set string) (bool, error) {
	if seen, _ := c.whole.Peek(set); !seen {
		return false, nil
	}
	return store.Has(ctx, c.objects, c.name, wholePrefix+set)
}

// complete makes a held set whole. The manifest goes first, as it tells a removal what to keep, and what an upload
// that was cut short may have left.
func (c container) complete(ctx context.Context, set string, source *fileset.Set) error {
	manifest, err := c.readManifest(ctx, set)
	if errors.Is(err, ErrMissing) && source != nil {
		manifest = source.Manifest
		if err = c.objects.Put(ctx, c.name, ContentObject(set), source.Encoded); err != nil {
			err = fmt.Errorf("uploading the list of files: %w", err)
		}
	}
	if err != nil {
		return err
	}
	c.manifests.Put(set, manifest)
	// A removal may have seen the hold before the manifest was there.
	if err := c.awaitRemovals(ctx); err != nil {
		return err
	}
	missing, err := c.missing(ctx, set, manifest)
	switch {
	case err != nil:
		return err
	case len(missing) == 0:
	case source == nil:
		return fmt.Errorf("%w: the container %s lacks the content of %d of them, such as %q", ErrMissing, c.name, len(missing), missing[0].Path)
	default:
		// The set must not vouch for content while it lacks some.
		if err := c.unmark(ctx, wholePrefix+set); err != nil {
			return err
		}
		if err := c.uploadAll(ctx, missing, source); err != nil {
			return err
		}
	}
	return c.mark(ctx, wholePrefix+set, nil, 0)
}
