package swift

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// lockPatience is how long to wait for a holder that is alive. It makes a few requests, which may each be slow.
	lockPatience = 10 * time.Minute
	lockJitter   = 200 * time.Millisecond
)

// lockTiming says how a lock lapses when its holder is killed.
type lockTiming struct {
	// lifetime counts from the start of the latest renewal that succeeded.
	lifetime time.Duration
	// renewal is the time from one renewal to the next, which does not wait for it.
	renewal time.Duration
}

var usualLockTiming = lockTiming{lifetime: 20 * time.Second, renewal: 4 * time.Second}

// ErrLockLost is work that was stopped because its lock could not be renewed in time.
var ErrLockLost = errors.New("the lock could not be renewed in time, as the object store is slow or failing; apply again")

var errContended = errors.New("another process holds the lock")

// WithLock keeps other processes from the same subject in a container while work runs. If the lock lapses, work's
// context ends first.
//
// Each contender writes a ticket and then lists them all, so of two that overlap at least one sees the other, and
// steps back. That is exact where listings are, as on RadosGW. On Swift, whose listings may lag, the one that sees no
// other must also be the first to write an object of a fixed name.
func (c *Client) WithLock(ctx context.Context, container, subject string, work func(context.Context) error) error {
	giveUp := time.Now().Add(lockPatience)
	var outcome error
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		lock := c.newLock(ctx, container, subject)
		err := lock.take()
		if err == nil {
			outcome = lock.explain(work(lock.ctx))
		}
		lock.release(ctx)
		switch {
		case err == nil:
			return true, nil
		case time.Now().After(giveUp):
			return false, fmt.Errorf("no success in %s: %s", lockPatience, err.Error())
		case errors.Is(err, errContended), errors.Is(err, ErrLockLost):
			return false, openstack.Sleep(ctx, random.N(lockJitter))
		}
		return false, err
	})
	if err != nil {
		return fmt.Errorf("taking a lock in the container %s: %w", container, err)
	}
	return outcome
}

// lock is one try at holding a subject.
type lock struct {
	client             *Client
	container, subject string
	token              string

	// ctx ends when the lock lapses or is released.
	ctx      context.Context
	end      context.CancelCauseFunc
	renewals sync.WaitGroup
	// objects are the names that this try has written.
	objects []string
}

func (c *Client) newLock(ctx context.Context, container, subject string) *lock {
	l := &lock{client: c, container: container, subject: subject, token: rand.Text()}
	l.ctx, l.end = context.WithCancelCause(ctx)
	return l
}

func (l *lock) explain(err error) error {
	if err != nil && errors.Is(context.Cause(l.ctx), ErrLockLost) {
		return ErrLockLost
	}
	return err
}

func (l *lock) take() error {
	err := l.takeTicket()
	if err == nil && !l.client.IsKnownRadosGW() {
		err = l.takeFixedName()
	}
	return l.explain(err)
}

func (l *lock) takeTicket() error {
	prefix := "lock-" + l.subject + "-"
	own := prefix + l.token
	l.keep(own, time.Now())
	if err := l.write(own); err != nil {
		return err
	}
	tickets, err := l.client.ListObjects(l.ctx, l.container, prefix)
	if err != nil {
		return err
	}
	for _, ticket := range tickets {
		if ticket == own {
			continue
		}
		valid, err := l.client.HasObject(l.ctx, l.container, ticket)
		if err != nil {
			return err
		}
		if valid {
			return errContended
		}
		// An object that has expired stays in the listing until it is deleted.
		if err := l.client.DeleteObject(l.ctx, l.container, ticket); err != nil {
			return err
		}
	}
	return nil
}

// takeFixedName reads the object back, since Swift may accept two writes that overlap, and refuse a repeated one.
func (l *lock) takeFixedName() error {
	name := "lock-" + l.subject
	began := time.Now()
	header := map[string]string{"X-Delete-After": secondsAbove(l.client.lockTime.lifetime)}
	err := l.client.putIfAbsent(l.ctx, l.container, name, []byte(l.token), header)
	if err != nil && !errors.Is(err, ErrExists) {
		return err
	}
	mayHold := err == nil
	if mayHold {
		l.keep(name, began)
	}
	const longestToken = 100
	holder, err := l.client.GetObject(l.ctx, l.container, name, longestToken, "")
	if openstack.IgnoreNotFound(err) != nil {
		return err
	}
	if string(holder.Body) != l.token {
		if mayHold { // it is another's to remove
			l.objects = l.objects[:len(l.objects)-1]
		}
		return errContended
	}
	if !mayHold {
		l.keep(name, began)
	}
	return nil
}

func (l *lock) write(name string) error {
	return l.client.PutObject(l.ctx, l.container, name, []byte(l.token), l.client.lockTime.lifetime)
}

// keep renews an object whose first write began at the given time, and ends the lock if that fails for too long.
func (l *lock) keep(name string, began time.Time) {
	l.objects = append(l.objects, name)
	timing := l.client.lockTime
	renewed := make(chan time.Time)
	renew := func() {
		began := time.Now()
		if l.write(name) != nil {
			return
		}
		select {
		case renewed <- began:
		case <-l.ctx.Done():
		}
	}
	l.renewals.Go(func() {
		ticker := time.NewTicker(timing.renewal)
		defer ticker.Stop()
		latest := began
		for l.ctx.Err() == nil {
			select {
			case <-ticker.C:
				l.renewals.Go(renew)
			case began := <-renewed:
				if began.After(latest) {
					latest = began
				}
			case <-time.After(time.Until(latest.Add(timing.lifetime))):
				l.end(ErrLockLost)
			case <-l.ctx.Done():
			}
		}
	})
}

// release ignores failures, as the objects expire.
func (l *lock) release(ctx context.Context) {
	l.end(nil)
	l.renewals.Wait()
	if errors.Is(context.Cause(l.ctx), ErrLockLost) {
		l.objects = l.objects[:1] // the fixed name may be another's by now
	}
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	for _, name := range slices.Backward(l.objects) {
		_ = l.client.DeleteObject(ctx, l.container, name)
	}
}
