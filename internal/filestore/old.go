package filestore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Release 0.3 kept one object for each content, which all owners shared, and noted each owner's use of a set in two
// empty objects, a hold. That content is still read, and never removed, as only a listing could say that it is unused.
// An owner drops a hold that it no longer needs, so that the user can see when all of it may go.
const (
	oldContentPrefix = "files-content-" // SHA256: a file's content, or a manifest
	oldHoldPrefix    = "files-hold-"    // MANIFEST.OWNER
	oldHolderPrefix  = "files-holder-"  // OWNER.MANIFEST
)

func oldObject(digest string) string { return oldContentPrefix + digest }

func (s shared) locateOld(ctx context.Context, manifest string) (storedSet, error) {
	set, err := s.readManifest(ctx, oldObject(manifest), manifest)
	set.object = oldObject
	for _, file := range contents(set.manifest) {
		set.parts = append(set.parts, newPart(file))
	}
	return set, err
}

// packOld makes a pack from the objects of its files.
func (s shared) packOld(ctx context.Context, name string, pack part) error {
	body := make([]byte, 0, pack.size)
	for _, file := range pack.files {
		object, err := s.objects.Get(ctx, s.container, oldObject(file.SHA256), file.Size)
		if err != nil {
			return err
		}
		if digestOf(object.Body) != file.SHA256 {
			return fmt.Errorf("the object %s/%s is damaged; delete it, and apply again", s.container, oldObject(file.SHA256))
		}
		body = append(body, object.Body...)
	}
	return s.uploadBytes(ctx, name, body)
}

// listOldHolds looks once for each process.
func (s shared) listOldHolds(ctx context.Context) ([]Ref, error) {
	return s.oldHolds.Get(ctx, "", func() (holds []Ref, err error) {
		names, err := s.list(ctx, oldHolderPrefix)
		for _, name := range names {
			owner, manifest, _ := strings.Cut(name, ".")
			holds = append(holds, Ref{Owner(owner), manifest})
		}
		return holds, err
	})
}

// dropOldHolds leaves only those on sets that the owner keeps, and has no copy of.
func (s shared) dropOldHolds(ctx context.Context, owner Owner, kept []string) error {
	holds, err := s.listOldHolds(ctx)
	if err != nil {
		return err
	}
	for _, hold := range holds {
		if hold.Owner != owner {
			continue
		}
		if slices.Contains(kept, hold.Manifest) {
			_, err := s.objects.Stat(ctx, s.container, owner.object(manifestPart+hold.Manifest))
			if store.IsNotFound(err) {
				continue
			}
			if err != nil {
				return err
			}
		}
		if err := s.dropOldHold(ctx, hold); err != nil {
			return err
		}
	}
	return nil
}

func (s shared) dropOldHoldsOfNode(ctx context.Context, nodeID string) error {
	holds, err := s.listOldHolds(ctx)
	if err != nil {
		return err
	}
	return each(ctx, holds, func(ctx context.Context, hold Ref) error {
		if !hold.Owner.is(nodeID + "-") {
			return nil
		}
		return s.dropOldHold(ctx, hold)
	})
}

func (s shared) dropOldHold(ctx context.Context, hold Ref) error {
	if err := s.objects.Delete(ctx, s.container, oldHoldPrefix+hold.Manifest+"."+string(hold.Owner)); err != nil {
		return err
	}
	return s.objects.Delete(ctx, s.container, oldHolderPrefix+string(hold.Owner)+"."+hold.Manifest)
}
