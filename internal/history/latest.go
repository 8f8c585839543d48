package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const readsAtOnce = 16

// Found is an entry, with the index of the Log that has it.
type Found struct {
	Log int
	Entry
}

// Latest returns the newest entries of several logs that are no older than age, oldest first, and how many older ones
// the limit has left out. A limit of 0 is none. It lists each log, and reads only the entries that it returns.
func Latest(ctx context.Context, logs []Log, age time.Duration, limit int) (found []Found, leftOut int, err error) {
	found, err = listAll(ctx, logs, time.Now().Add(-min(age, Kept)))
	if err != nil {
		return nil, 0, err
	}
	if limit > 0 {
		leftOut = max(len(found)-limit, 0)
	}
	found = found[leftOut:]
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for i, listed := range found {
		reads.Go(func() (err error) {
			found[i].Entry, _, err = logs[listed.Log].read(ctx, listed.RunID)
			return store.IgnoreNotFound(err)
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, 0, err
	}
	isGone := func(one Found) bool { return one.RunID == "" }
	return slices.DeleteFunc(found, isGone), leftOut, nil
}

// listAll returns entries that have only their RunID, oldest first.
func listAll(ctx context.Context, logs []Log, from time.Time) ([]Found, error) {
	runIDs := make([][]string, len(logs))
	listings, ctx := errgroup.WithContext(ctx)
	listings.SetLimit(readsAtOnce)
	for i, log := range logs {
		listings.Go(func() (err error) {
			runIDs[i], err = log.runIDs(ctx, from, store.Forever)
			return err
		})
	}
	if err := listings.Wait(); err != nil {
		return nil, err
	}
	var found []Found
	for i := range logs {
		for _, runID := range runIDs[i] {
			found = append(found, Found{i, Entry{RunID: runID}})
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return cmp.Compare(a.RunID, b.RunID) })
	return found, nil
}
