package filestore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Nobody calls Keep for the owner of a create that was killed and never run again. A listing suggests such owners,
// and reads of single objects decide.

// sampleSize is how many owners of other nodes a process looks at when it removes a node.
const sampleSize = 16

// RemoveExpiredDrafts looks once for each process. Keep and RemoveNode end with it.
func (s *Store) RemoveExpiredDrafts(ctx context.Context) {
	in, err := s.find(ctx)
	if err != nil {
		logFailure(ctx, ignoreMissing(err))
		return
	}
	s.sweptDrafts.Do(func() { in.sweepDrafts(ctx) })
}

// sweepDrafts removes the drafts that have outlived their lifetime. They are other applies', so it fails nothing.
func (s shared) sweepDrafts(ctx context.Context) {
	owners, err := s.list(ctx, draftPrefix)
	logFailure(ctx, err)
	for _, name := range owners {
		logFailure(ctx, s.removeIfExpired(ctx, Owner(name)))
	}
}

func (s shared) removeIfExpired(ctx context.Context, owner Owner) error {
	info, err := s.objects.Stat(ctx, s.container, owner.draft())
	if err != nil || info.Age <= owner.draftLifetime() {
		return store.IgnoreNotFound(err)
	}
	return s.locked(ctx, owner, func() error { return s.remove(ctx, owner) })
}

func logFailure(ctx context.Context, err error) {
	if err != nil {
		logging.Warn(ctx, "Could not remove the files that another apply has abandoned", map[string]any{"error": err.Error()})
	}
}

// NodeExists must not say no on the word of a listing.
type NodeExists func(ctx context.Context, nodeID string) (bool, error)

// RemoveNode is for a node that has been deleted. It removes the files of its deployments, and those of each group or
// action of which it was the last node.
func (s *Store) RemoveNode(ctx context.Context, nodeID string, exists NodeExists) error {
	in, err := s.find(ctx)
	if err != nil {
		return ignoreMissing(err)
	}
	if err := in.removeNode(ctx, nodeID, exists); err != nil {
		return fmt.Errorf("removing unused files from the container %s: %w", in.container, err)
	}
	s.RemoveExpiredDrafts(ctx)
	return nil
}

func (s shared) removeNode(ctx context.Context, nodeID string, exists NodeExists) error {
	names, err := s.list(ctx, indexPrefix)
	if err != nil {
		return err
	}
	var ofOtherNodes []Owner
	for _, name := range names {
		owner := Owner(name)
		switch {
		case owner.is(nodeID + "-"):
			err := s.locked(ctx, owner, func() error { return s.remove(ctx, owner) })
			if err != nil {
				return err
			}
		case owner.is(groupKind), owner.is(actionKind):
			logFailure(ctx, s.removeIfNodesAreGone(ctx, owner, exists))
		case !owner.startsAsDraft():
			ofOtherNodes = append(ofOtherNodes, owner)
		}
	}
	// When an earlier node was deleted, the listing may have lacked one of its deployments.
	s.sampledOwners.Do(func() {
		shuffle(ofOtherNodes)
		for _, owner := range ofOtherNodes[:min(sampleSize, len(ofOtherNodes))] {
			logFailure(ctx, s.removeIfNodesAreGone(ctx, owner, exists))
		}
	})
	return s.dropOldHoldsOfNode(ctx, nodeID)
}

func (s shared) removeIfNodesAreGone(ctx context.Context, owner Owner, exists NodeExists) error {
	before, err := s.readIndex(ctx, owner)
	if err != nil || len(before.Nodes) == 0 {
		return err
	}
	nodes := slices.Clone(before.Nodes)
	shuffle(nodes) // so that a fleet which is destroyed in order does not ask about all that have gone before
	for _, nodeID := range nodes {
		found, err := exists(ctx, nodeID)
		if err != nil || found {
			return err
		}
	}
	return s.locked(ctx, owner, func() error {
		now, err := s.readIndex(ctx, owner)
		if err != nil || !slices.Equal(now.Nodes, before.Nodes) { // a rollout has begun on a new node
			return err
		}
		return s.remove(ctx, owner)
	})
}

func shuffle[T any](items []T) {
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
