package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// Prefix starts the name of each of a history's objects. An entry's ends in its run's id, which is a UUIDv7, so the
	// names are in the order of time. Whatever else lists the container does so by another prefix.
	Prefix = "history-"
	// maxEntryBytes has room for the longest name and reason, in JSON's longest escapes.
	maxEntryBytes = 64 << 10
)

// Log is one node's history.
type Log struct {
	Store     store.Store
	Container string
}

// timeOf returns when a run's id was made. It fails for an id that no entry can have.
func timeOf(runID string) (made time.Time, valid bool) {
	id, err := uuid.Parse(runID)
	if err != nil || id.Version() != 7 || id.String() != runID {
		return time.Time{}, false
	}
	return time.Unix(id.Time().UnixTime()).UTC(), true
}

// Begin stores an entry whose outcome is not known yet.
func (l Log) Begin(ctx context.Context, entry Entry) error {
	entry.Ending = Ending{Outcome: Unknown}
	return l.write(ctx, entry)
}

// End stores the ending of an entry that this process has just begun.
func (l Log) End(ctx context.Context, entry Entry, ending Ending, took time.Duration) error {
	entry.Ending = ending
	entry.Seconds = new(took.Round(time.Millisecond).Seconds())
	return l.write(ctx, entry)
}

// Complete is End for a run that another process began, perhaps long ago. answered is when the machine's result came,
// by the store's clock, or zero. A run of an earlier release has no entry, and gets none.
func (l Log) Complete(ctx context.Context, runID string, ending Ending, answered time.Time) error {
	_, valid := timeOf(runID)
	if !valid {
		return nil
	}
	entry, info, err := l.read(ctx, runID)
	if err != nil || entry.Kind == KindUnreadable || !ending.replaces(entry.Ending) {
		return store.IgnoreNotFound(err)
	}
	began := entry.Time
	if entry.Outcome == Unknown { // it has been written once, so its date is the start by the same clock
		began = info.Modified
	}
	entry.Ending = ending
	entry.Seconds = nil
	if !answered.IsZero() {
		entry.Seconds = new(max(answered.Sub(began), 0).Round(time.Second).Seconds())
	}
	return l.write(ctx, entry)
}

func (l Log) write(ctx context.Context, entry Entry) error {
	entry.Format = format
	entry.Name = strings.ToValidUTF8(entry.Name[:min(len(entry.Name), maxNameBytes)], "")
	body, err := wire.Marshal(entry)
	if err != nil {
		return err
	}
	left := min(max(Kept-time.Since(entry.Time), time.Hour), Kept)
	err = l.Store.PutTemporary(ctx, l.Container, Prefix+entry.RunID, body, left)
	if err != nil {
		return fmt.Errorf("writing the run into the node's history: %w", err)
	}
	return nil
}

// read makes up an entry for an object that it cannot read, so that this is not passed over in silence.
func (l Log) read(ctx context.Context, runID string) (Entry, store.Info, error) {
	object, err := l.Store.Get(ctx, l.Container, Prefix+runID, maxEntryBytes)
	if err != nil && !errors.Is(err, store.ErrTooLarge) {
		return Entry{}, store.Info{}, err
	}
	var entry Entry
	err = json.Unmarshal(object.Body, &entry)
	if err != nil || entry.Format != format || entry.RunID != runID {
		made, _ := timeOf(runID)
		entry = Entry{RunID: runID, Time: made, Subject: Subject{Kind: KindUnreadable}, Ending: Ending{Outcome: Unknown}}
	}
	return entry, object.Info, nil
}

// runIDs lists the ids that were made in a span of time, oldest first.
func (l Log) runIDs(ctx context.Context, from, until time.Time) ([]string, error) {
	names, err := l.Store.List(ctx, l.Container, Prefix)
	if err != nil {
		return nil, store.IgnoreNotFound(err)
	}
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, Prefix)
	}
	return slices.DeleteFunc(names, func(runID string) bool {
		made, valid := timeOf(runID)
		return !valid || made.Before(from) || made.After(until)
	}), nil
}
