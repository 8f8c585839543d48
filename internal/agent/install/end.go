//go:build linux

package install

import (
	"context"
	"errors"
)

// End notes how a run has left the machine. After a DELETE that succeeded, it removes the deployment's files.
func (s *Installer) End(ctx context.Context, run Run, succeeded bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		s.pruneCache()
		s.deployments = s.told
	}()
	l := s.ledgers[run.deploymentID()]
	if run.isOneOff() {
		if l != nil && l.Change == nil {
			return s.forget(l)
		}
		return nil
	}
	var err error
	if l != nil {
		err = s.endRun(ctx, l, run, succeeded)
	}
	return errors.Join(err, s.afterRun(run), s.forgetEmpty())
}

// forgetEmpty drops the ledgers of destroyed deployments that say nothing, as after a CREATE that installed no file.
func (s *Installer) forgetEmpty() error {
	var problems []error
	for _, l := range s.ledgers {
		if !s.isLive(l) && len(l.Paths) == 0 && len(l.Notices) == 0 && l.Check == nil && l.Change == nil {
			problems = append(problems, s.forget(l))
		}
	}
	return errors.Join(problems...)
}

func (s *Installer) endRun(ctx context.Context, l *ledger, run Run, succeeded bool) (err error) {
	if l.installed {
		err = s.noteHowLeft(ctx, l)
	}
	if succeeded && run.isDelete() {
		err = s.removeAll(ctx, l, run)
	}
	l.tell(run.Notice)
	l.Notices, l.told, l.installed = nil, 0, false
	if !succeeded {
		_ = s.save(l) // the run's own failure says more, and without this a later run only makes more copies
		return nil
	}
	if err != nil {
		return errors.Join(err, s.save(l))
	}
	if !run.isDelete() {
		l.RunID, l.Creating = run.Config.ID, false
		l.Changed, l.Paid = nil, nil
		l.Check, s.relative = run.newCheck(s.relative), nil
	}
	if len(l.Paths) == 0 && len(l.Cached) == 0 && l.Check == nil {
		return s.forget(l)
	}
	return s.save(l)
}

// noteHowLeft records a deployment's files as they are now, so that what its own script did is no drift, and needs no copy.
func (s *Installer) noteHowLeft(ctx context.Context, l *ledger) error {
	for name, held := range l.Paths {
		found, err := snapshot(ctx, name, held.Left)
		if err == nil { // else it should stay as it was installed
			held.Left, held.seen = found, nil
		}
	}
	l.OwnStrays = nil
	l.OwnStrays, _ = s.newStrays(ctx, l) // a scan reports what cannot be read
	return ctx.Err()
}

func (s *Installer) removeAll(ctx context.Context, l *ledger, run Run) error {
	l.Cached, l.Purged = nil, nil
	if err := s.giveAway(ctx, l, run, nil); err != nil {
		return err
	}
	return s.apply(ctx, l, goal{}, &fetcher{}, run)
}
