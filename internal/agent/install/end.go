//go:build linux

package install

import (
	"context"
	"errors"
)

// End notes how a run has left the machine. After a DELETE that succeeded, it removes the deployment's files.
func (s *Store) End(ctx context.Context, run Run, succeeded bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.pruneCache()
	id := run.Config.Delivery.DeploymentID
	l := s.ledgers[id]
	if id == "" {
		if l != nil && l.Change == nil {
			return s.forget(l)
		}
		return nil
	}
	var err error
	switch {
	case l == nil:
	case !succeeded:
		_ = s.save(l) // only what is cached has changed
	case run.isDelete():
		l.Cached = nil
		err = s.apply(ctx, l, goal{}, &fetcher{}, run.Note)
	default:
		err = s.watch(ctx, l, run)
	}
	if l != nil && succeeded && err == nil && len(l.Paths)+len(l.Cached) == 0 && l.Check == nil {
		err = s.forget(l)
	}
	return errors.Join(err, s.acceptChanges(ctx, run))
}

// watch records a deployment's files as they are now. From here on, a change to one is drift.
func (s *Store) watch(ctx context.Context, l *ledger, run Run) error {
	for name, held := range l.Paths {
		if found, err := snapshot(ctx, name, held.Left); err == nil { // else it should stay as it was installed
			held.Left, held.seen = found, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	l.RunID, l.Check, l.relative = run.Config.ID, run.newCheck(l.relative), nil
	return s.save(l)
}

// acceptChanges records what a run did to other deployments' files, so that it is not drift: a repair would undo that
// run, and no plan would ever be empty. A file that had drifted before, or that a DELETE removed, is still drift.
func (s *Store) acceptChanges(ctx context.Context, run Run) error {
	var problems []error
	for _, l := range s.ledgers {
		if l.RunID == "" || l.RunID == run.Config.ID || l.differences == nil {
			continue
		}
		changed := false
		for name, held := range l.Paths {
			if held.Parent || l.differences[name] != "" {
				continue
			}
			found, err := snapshot(ctx, name, held.latest())
			if err == nil && !found.same(held.Left) && (found.exists() || !run.isDelete()) {
				held.Left, held.seen, changed = found, nil, true
			}
		}
		if changed {
			problems = append(problems, s.save(l))
		}
	}
	return errors.Join(problems...)
}
