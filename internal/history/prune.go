package history

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	// prunedObject is dated by the last Prune that came to its end.
	prunedObject  = Prefix + "pruned"
	pruneInterval = 24 * time.Hour
	deletesAtOnce = 4
)

// Prune removes the entries that are older than Kept, since not every store does that by itself. It lists the history
// at most once a day, and not at all while the node is too young to have such entries.
func (l Log) Prune(ctx context.Context) error {
	due, err := l.pruningIsDue(ctx)
	if !due {
		return store.IgnoreNotFound(err)
	}
	runIDs, err := l.runIDs(ctx, time.Time{}, time.Now().Add(-Kept))
	if err != nil {
		return err
	}
	deletes, deleting := errgroup.WithContext(ctx)
	deletes.SetLimit(deletesAtOnce)
	for _, runID := range runIDs {
		deletes.Go(func() error { return l.deleteIfOld(deleting, Prefix+runID) })
	}
	if err := deletes.Wait(); err != nil {
		return err
	}
	return store.IgnoreNotFound(l.Store.Put(ctx, l.Container, prunedObject, []byte("{}")))
}

func (l Log) pruningIsDue(ctx context.Context) (bool, error) {
	age, err := l.Store.ContainerAge(ctx, l.Container)
	if err != nil || age < Kept {
		return false, err
	}
	pruned, err := l.Store.Stat(ctx, l.Container, prunedObject)
	if store.IsNotFound(err) {
		return true, nil
	}
	return err == nil && pruned.Age >= pruneInterval, err
}

// deleteIfOld asks the store's clock too, so that one computer with a wrong date cannot wipe a history.
func (l Log) deleteIfOld(ctx context.Context, name string) error {
	info, err := l.Store.Stat(ctx, l.Container, name)
	if err != nil || info.Age < Kept {
		return store.IgnoreNotFound(err)
	}
	return l.Store.Delete(ctx, l.Container, name)
}
