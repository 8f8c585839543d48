package openstack

import (
	"context"
	"fmt"
	"time"
)

const (
	shortestPause = 50 * time.Millisecond
	steadyPause   = time.Second
	longestPause  = 5 * time.Second
	overtimeLimit = 20 * time.Second
	// lastOvertime ends all overtime after a deadline. It is longer than overtimeLimit, so that a step which has used that
	// up can still record how far it got.
	lastOvertime = 28 * time.Second
)

// pause is a sixth of the time waited so far, up to a second. It grows again after two minutes, when a boot is over.
func pause(waited time.Duration) time.Duration {
	return max(shortestPause, min(waited/6, steadyPause), min(waited/120, longestPause))
}

// Wait calls check until it reports done, fails for good, or ctx ends. It starts fast and backs off.
// It sits out transient faults, since the work goes on without us. If ctx ends, the error wraps ctx.Err().
func Wait(ctx context.Context, check func(ctx context.Context) (done bool, err error)) error {
	start := time.Now()
	var lastFault error
	for {
		done, err := check(ctx)
		switch {
		case err == nil && done:
			return nil
		case ctx.Err() != nil:
		case err != nil && !IsTransient(err):
			return err
		default:
			lastFault = err
		}
		if err := Sleep(ctx, pause(time.Since(start))); err != nil {
			if lastFault != nil {
				return &TroubledWaitError{err, lastFault}
			}
			return err
		}
	}
}

// TroubledWaitError is a wait that ran out while the cloud was failing, so that the work's state is not known.
type TroubledWaitError struct{ Err, LastFault error }

func (e *TroubledWaitError) Error() string {
	return fmt.Sprintf("%v; the last check failed: %v", e.Err, e.LastFault)
}
func (e *TroubledWaitError) Unwrap() error { return e.Err }

// Sleep returns ctx.Err() if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// deadlineKey leads from an overtime to the deadline of the context that it outlives.
type deadlineKey struct{}

// Overtime returns a context that outlives ctx by a few seconds. It is for the short steps that must not stop
// halfway at Ctrl-C or a timeout: a create whose id has to reach state, or cancelling what timed out.
// However many such steps follow or contain each other, all have ended within half a minute of ctx's deadline.
func Overtime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Value(deadlineKey{}).(time.Time)
	if own, has := ctx.Deadline(); has && (!limited || own.Before(deadline)) {
		deadline, limited = own, true
	}
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	if limited {
		extended = context.WithValue(extended, deadlineKey{}, deadline)
	}
	stop := context.AfterFunc(ctx, func() {
		left := overtimeLimit
		if limited {
			left = min(left, time.Until(deadline.Add(lastOvertime)))
		}
		_ = Sleep(extended, left)
		cancel()
	})
	return extended, func() {
		stop()
		cancel()
	}
}

// FullOvertime is an Overtime within an Overtime that lasts its whole time even so, for a step that no later apply could finish.
func FullOvertime(ctx context.Context) (context.Context, context.CancelFunc) {
	return Overtime(context.WithValue(ctx, deadlineKey{}, nil))
}
