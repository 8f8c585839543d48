package filestore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Upload gives an owner a set from this machine, and sends only what the store lacks. nodeIDs are the nodes that it is
// for, if any. After an error the owner may have some of the set: the next Upload goes on from there, and Keep removes it.
func (s *Store) Upload(ctx context.Context, owner Owner, set *fileset.Set, nodeIDs ...string) error {
	container, err := s.objects.OpenShared(ctx)
	if err != nil {
		return err
	}
	in := shared{s, container}
	return in.put(ctx, Ref{owner, set.Digest}, nodeIDs, func() (source, error) {
		return source{set.Manifest, set.Encoded, (&uploader{shared: in, set: set}).sendAll}, nil
	})
}

// Copy is Upload from another owner's set, within the store. It fails with ErrMissing if some of that is gone, unless
// the owner has it already.
func (s *Store) Copy(ctx context.Context, owner Owner, from Ref, nodeIDs ...string) error {
	in, err := s.find(ctx)
	if err != nil {
		return err
	}
	to := Ref{owner, from.Manifest}
	return in.put(ctx, to, nodeIDs, func() (source, error) {
		set, err := in.locate(ctx, from)
		if errors.Is(err, ErrMissing) {
			own, ownErr := in.locateOwned(ctx, to)
			if ownErr == nil {
				set, err = own, nil
			}
		}
		return source{set.manifest, set.encoded, copier{in, set}.sendAll}, err
	})
}

// source is where a set comes from.
type source struct {
	manifest wire.Manifest
	encoded  []byte
	send     func(ctx context.Context, owner Owner, parts []part) error
}

func (s shared) put(ctx context.Context, ref Ref, nodeIDs []string, open func() (source, error)) error {
	if err := ref.check(); err != nil {
		return err
	}
	known := s.accountOf(ref.Owner)
	known.wantNodes(nodeIDs...)
	unlock, err := s.busy.Lock(ctx, string(ref.Owner))
	if err != nil {
		return err
	}
	defer unlock()
	if known.complete[ref.Manifest] {
		if known.knowsNodes(nodeIDs) {
			return nil
		}
		_, err := s.extendIndex(ctx, ref.Owner, index{Nodes: known.wantNodes()})
		return err
	}
	from, err := open()
	if err != nil {
		return err
	}
	if err := s.write(ctx, ref, known.wantNodes(), from); err != nil {
		return err
	}
	known.complete[ref.Manifest] = true
	s.manifests.Put(ref.Manifest, from.manifest)
	return nil
}

// write stores the index first, so that a removal finds everything, and the manifest last, so that a set which has one
// was stored in full.
func (s shared) write(ctx context.Context, ref Ref, nodeIDs []string, from source) error {
	parts := layOut(from.manifest)
	names := []string{manifestPart + ref.Manifest, downloadsName(ref.Manifest, slices.ContainsFunc(parts, part.isPack))}
	for _, next := range parts {
		names = append(names, next.name)
	}
	before, err := s.extendIndex(ctx, ref.Owner, index{Sets: map[string][]string{ref.Manifest: names}, Nodes: nodeIDs})
	if err != nil {
		return fmt.Errorf("noting the files in the object store: %w", err)
	}

	var unsent, perhapsSent []part
	for _, next := range parts {
		if before[next.name] {
			perhapsSent = append(perhapsSent, next)
		} else {
			unsent = append(unsent, next)
		}
	}
	lacking, err := s.absent(ctx, perhapsSent, ref.Owner.object)
	if err != nil {
		return err
	}
	if err := from.send(ctx, ref.Owner, append(lacking, unsent...)); err != nil {
		return err
	}

	if before[manifestPart+ref.Manifest] {
		_, err := s.locateOwned(ctx, ref)
		if !errors.Is(err, ErrMissing) {
			return err
		}
	}
	if err := s.uploadBytes(ctx, ref.Owner.object(manifestPart+ref.Manifest), from.encoded); err != nil {
		return fmt.Errorf("uploading the list of files: %w", err)
	}
	return nil
}

// describe names a part in an error.
func (p part) describe() string {
	if p.isPack() {
		return fmt.Sprintf("%d files from %q on", len(p.files), p.files[0].Path)
	}
	return fmt.Sprintf("%q", p.files[0].Path)
}

// startTransfer waits for a turn, so that many sets at once take no more memory or connections than one.
func (s *Store) startTransfer(ctx context.Context) (done func(), err error) {
	select {
	case s.transfers <- struct{}{}:
		return func() { <-s.transfers }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
