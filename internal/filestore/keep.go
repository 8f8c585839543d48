package filestore

import (
	"context"
	"fmt"
	"slices"
)

// Keep removes all of an owner's sets but those with these manifests, which then are no draft. An empty manifest
// counts as none, and with none the owner itself goes. A Keep that was cut short is finished by the next.
// While the owner remains, so does a set that another process has added since this one stored its own.
func (s *Store) Keep(ctx context.Context, owner Owner, manifests ...string) error {
	if err := owner.check(); err != nil {
		return err
	}
	in, err := s.find(ctx)
	if err != nil {
		return ignoreMissing(err)
	}
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(manifest string) bool { return manifest == "" })
	err = in.locked(ctx, owner, func() error {
		if len(manifests) == 0 {
			return in.remove(ctx, owner)
		}
		return in.keepOnly(ctx, owner, manifests)
	})
	if err != nil {
		return fmt.Errorf("removing unused files from the container %s: %w", in.container, err)
	}
	s.RemoveExpiredDrafts(ctx)
	return nil
}

func (s *Store) locked(ctx context.Context, owner Owner, work func() error) error {
	unlock, err := s.busy.Lock(ctx, string(owner))
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// indexToPrune adds what this process has written, in case a second pipeline with the same owner has dropped that.
func (s shared) indexToPrune(ctx context.Context, owner Owner) (index, error) {
	stored, err := s.readIndex(ctx, owner)
	if err != nil {
		return index{}, err
	}
	known := s.accountOf(owner)
	stored.merge(known.index)
	known.forget()
	return stored, nil
}

func (s shared) keepOnly(ctx context.Context, owner Owner, manifests []string) error {
	if owner.startsAsDraft() {
		if err := s.objects.Delete(ctx, s.container, owner.draft()); err != nil {
			return err
		}
	}
	seen := s.accountOf(owner).index
	all, err := s.indexToPrune(ctx, owner)
	if err != nil {
		return err
	}
	kept := index{Sets: map[string][]string{}, Nodes: all.Nodes}
	for manifest, parts := range all.Sets {
		addedByAnother := seen.exists() && seen.Sets[manifest] == nil // a later pipeline is about to run it
		if addedByAnother || slices.Contains(manifests, manifest) {
			kept.Sets[manifest] = parts
		}
	}
	if len(kept.Sets) < len(all.Sets) {
		if err := s.deleteParts(ctx, owner, all, kept); err != nil {
			return err
		}
		if err := s.writeIndex(ctx, owner, kept); err != nil {
			return err
		}
	}
	return s.dropOldHolds(ctx, owner, manifests)
}

// remove writes nothing, so it works on a store that is full. The owner must be locked.
func (s shared) remove(ctx context.Context, owner Owner) error {
	all, err := s.indexToPrune(ctx, owner)
	if err != nil {
		return err
	}
	if all.exists() { // most deployments never had files
		if err := s.deleteIndexed(ctx, owner, all); err != nil {
			return err
		}
	}
	if err := s.dropOldHolds(ctx, owner, nil); err != nil {
		return err
	}
	if owner.startsAsDraft() {
		return s.objects.Delete(ctx, s.container, owner.draft())
	}
	return nil
}

func (s shared) deleteIndexed(ctx context.Context, owner Owner, all index) error {
	if err := s.deleteParts(ctx, owner, all, index{}); err != nil {
		return err
	}
	if err := s.deleteStrays(ctx, owner, all); err != nil {
		return err
	}
	return s.objects.Delete(ctx, s.container, owner.index())
}

// deleteParts deletes the manifests first, so that no set which lacks content passes for a stored one.
func (s shared) deleteParts(ctx context.Context, owner Owner, all, kept index) error {
	unused := all.parts()
	for name := range kept.parts() {
		delete(unused, name)
	}
	var manifests, others []string
	for manifest := range all.Sets {
		name := manifestPart + manifest
		if unused[name] {
			manifests = append(manifests, owner.object(name))
			delete(unused, name)
		}
	}
	for name := range unused {
		others = append(others, owner.object(name))
	}
	if err := s.deleteAll(ctx, manifests); err != nil {
		return err
	}
	return s.deleteAll(ctx, others)
}

// deleteStrays is for parts that the index has lost: to an upload that landed late, or to two pipelines with one owner.
func (s shared) deleteStrays(ctx context.Context, owner Owner, deleted index) error {
	names, err := s.list(ctx, owner.object(""))
	if err != nil {
		return err
	}
	gone := deleted.parts()
	var strays []string
	for _, name := range names {
		if !gone[name] {
			strays = append(strays, owner.object(name))
		}
	}
	return s.deleteAll(ctx, strays)
}
