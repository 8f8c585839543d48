package node

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const pruneTime = 5 * time.Minute

// startNote is the first write of a run's entry in the history.
type startNote struct {
	writing sync.WaitGroup
	// entry and err are set once that has ended.
	entry history.Entry
	err   error
	began time.Time
}

// History returns a node's history.
func (n *Nodes) History(node *Node) history.Log { return n.history(node.ID) }

func (n *Nodes) history(id string) history.Log {
	return history.Log{Store: n.store, Container: container(id)}
}

func (c *nodeChannel) NoteStart(ctx context.Context, runID string, about history.Subject, code wire.Config) {
	note := &startNote{began: time.Now()}
	note.entry = history.Entry{RunID: runID, Time: note.began.UTC().Truncate(time.Millisecond), Subject: about, Reason: c.nodes.reason}
	note.entry.Digest = about.Digest(c.node.AgentConfig, code) // that is a secret, and never changes
	c.note = note
	c.publisher.addNoted(history.Prefix + runID)
	note.writing.Go(func() { note.err = c.nodes.beginEntry(ctx, c.id, &note.entry) })
	c.publisher.pruned.Do(func() { go c.nodes.prune(ctx, c.id) })
}

func (p *publisher) addNoted(object string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.noted = append(p.noted, object)
}

func (p *publisher) notedObjects() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.noted)
}

func (n *Nodes) beginEntry(ctx context.Context, id string, entry *history.Entry) error {
	scope, err := n.cloud.Scope(ctx)
	if err != nil {
		return err
	}
	entry.User = history.User(scope.User)
	err = n.history(id).Begin(ctx, *entry)
	if store.IsNotFound(err) {
		return channel.ErrGone
	}
	return err
}

// prune goes on beside the runs, and none waits for it. What the end of the process cuts short is left to the next.
func (n *Nodes) prune(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pruneTime)
	defer cancel()
	if err := n.history(id).Prune(ctx); err != nil {
		logging.Warn(ctx, "Could not remove the old entries of the node's history", map[string]any{"error": err.Error()})
	}
}

// ownNote returns the note that this channel began for a run, once it has been written or has failed, or else nil.
func (c *nodeChannel) ownNote(runID string) *startNote {
	if c.note == nil {
		return nil
	}
	c.note.writing.Wait()
	if c.note.entry.RunID != runID {
		return nil
	}
	return c.note
}

// awaitNote comes before the step from which a run can reach the machine, so that no run is without its entry.
func (c *nodeChannel) awaitNote(runID string) error {
	note := c.ownNote(runID)
	if note == nil {
		return nil
	}
	return note.err
}

func (c *nodeChannel) NoteEnd(ctx context.Context, runID string, box channel.Mailbox, ending history.Ending) error {
	log := c.nodes.history(c.id)
	note := c.ownNote(runID)
	if note != nil && note.err == nil {
		return store.IgnoreNotFound(log.End(ctx, note.entry, ending, time.Since(note.began)))
	}
	answered, err := c.Answered(ctx, box)
	if errors.Is(err, channel.ErrGone) {
		return nil
	}
	if err != nil {
		return err
	}
	return store.IgnoreNotFound(log.Complete(ctx, runID, ending, answered))
}

// noteAbandoned completes the entry of a one-off that nobody waits for. That of one which may still be running stays as it is.
func (c *nodeChannel) noteAbandoned(ctx context.Context, stored oneOff, traces channel.Traces) error {
	result, err := c.Result(ctx, stored.Mailbox)
	switch {
	case err != nil:
		return err
	case result != nil:
		return c.NoteEnd(ctx, stored.Run.ID, stored.Mailbox, history.EndingOf(*result, stored.Run.Outputs))
	case traces.Started:
		return nil
	}
	return c.NoteEnd(ctx, stored.Run.ID, stored.Mailbox, history.Ending{Outcome: history.NotStarted})
}
