package swift

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// A ticket's lifetime frees the lock of a killed apply. It starts short, and grows each time a lock lapses, since
	// a write takes over 20 s while one of Swift's servers hangs.
	firstLifetime   = 20 * time.Second
	lifetimeGrowth  = 4
	longestLifetime = firstLifetime * lifetimeGrowth * lifetimeGrowth
	// renewalsInLifetime says how often a ticket is written again. No renewal waits for the one before.
	renewalsInLifetime = 5
	// holderLifetime only tidies up. The holder's object counts for as long as its ticket does.
	holderLifetime = 24 * time.Hour
	// lockPatience is how long to wait for a holder that is alive. It makes a few requests, which may each be slow.
	lockPatience = 10 * time.Minute
	longestToken = 100
	lockJitter   = 200 * time.Millisecond
)

var errLapsed = errors.New("the lock could not be renewed in time, as the object store is slow or failing; apply again")

var errContended = errors.New("another process holds the lock")

// WithLock keeps other processes from the same subject in a container while work runs. If the lock lapses, work's
// context ends first, and work is run again under a new lock.
//
// Each contender writes a ticket and then lists them all, so of two that overlap at least one sees the other, and
// steps back. That is exact where listings are, as on RadosGW. On Swift, whose listings may lag, the one that sees no
// other must also be the first to write its token to an object of a fixed name.
func (c *Client) WithLock(ctx context.Context, container, subject string, work func(context.Context) error) error {
	giveUp := time.Now().Add(lockPatience)
	lifetime := firstLifetime
	var outcome error
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		lock := c.newLock(ctx, container, subject, lifetime)
		err := lock.take()
		if err == nil {
			outcome = work(lock.ctx)
		}
		lapsed := lock.hasLapsed()
		lock.release(ctx)
		switch {
		case err == nil && outcome == nil:
			return true, nil
		case lapsed && lifetime == longestLifetime:
			return false, errLapsed
		case lapsed:
			lifetime *= lifetimeGrowth
			return false, nil
		case err == nil:
			return true, nil
		case time.Now().After(giveUp):
			return false, fmt.Errorf("no success in %s: %s", lockPatience, err.Error())
		case errors.Is(err, errContended):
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
	// lifetime counts from the start of the latest write of the ticket that succeeded.
	lifetime time.Duration

	// ctx ends when the lock lapses or is released.
	ctx      context.Context
	end      context.CancelCauseFunc
	renewals sync.WaitGroup
	isHolder bool
}

func (c *Client) newLock(ctx context.Context, container, subject string, lifetime time.Duration) *lock {
	l := &lock{client: c, container: container, subject: subject, token: rand.Text(), lifetime: lifetime}
	l.ctx, l.end = context.WithCancelCause(ctx)
	return l
}

func (l *lock) holderObject() string { return "lock-" + l.subject }

func (l *lock) ticket(token string) string { return l.holderObject() + "-" + token }

func (l *lock) hasLapsed() bool { return errors.Is(context.Cause(l.ctx), errLapsed) }

func (l *lock) take() error {
	l.renewals.Go(l.keepTicket)
	err := l.takeTicket()
	if err == nil && !l.client.IsKnownRadosGW() {
		err = l.becomeHolder()
	}
	return err
}

func (l *lock) takeTicket() error {
	if err := l.writeTicket(); err != nil {
		return err
	}
	tickets, err := l.client.ListObjects(l.ctx, l.container, l.ticket(""))
	if err != nil {
		return err
	}
	for _, ticket := range tickets {
		if ticket == l.ticket(l.token) {
			continue
		}
		// A ticket that has expired stays in the listing until it is deleted.
		if err := l.removeUnlessValid(ticket, ticket); err != nil {
			return err
		}
	}
	return nil
}

// removeUnlessValid deletes an object of another contender, or returns errContended if its ticket still exists.
func (l *lock) removeUnlessValid(object, ticket string) error {
	valid, err := l.client.HasObject(l.ctx, l.container, ticket)
	if err != nil {
		return err
	}
	if valid {
		return errContended
	}
	return l.client.DeleteObject(l.ctx, l.container, object)
}

// becomeHolder reads the object back, since Swift may accept two writes that overlap, and refuse a repeated one.
func (l *lock) becomeHolder() error {
	header := map[string]string{"X-Delete-After": secondsAbove(holderLifetime)}
	err := l.client.putIfAbsent(l.ctx, l.container, l.holderObject(), []byte(l.token), header)
	if err != nil && !errors.Is(err, ErrExists) {
		return err
	}
	holder, err := l.client.GetObject(l.ctx, l.container, l.holderObject(), longestToken, "")
	if openstack.IsNotFound(err) {
		return errContended
	}
	if err != nil {
		return err
	}
	l.isHolder = string(holder.Body) == l.token
	if l.isHolder {
		return nil
	}
	if err := l.removeUnlessValid(l.holderObject(), l.ticket(string(holder.Body))); err != nil {
		return err
	}
	return errContended
}

func (l *lock) writeTicket() error {
	return l.client.PutObject(l.ctx, l.container, l.ticket(l.token), []byte("{}"), l.lifetime)
}

// keepTicket renews the ticket until the lock ends, and ends the lock if that fails for too long.
func (l *lock) keepTicket() {
	validUntil := time.Now().Add(l.lifetime)
	renewed := make(chan time.Time)
	ticker := time.NewTicker(l.lifetime / renewalsInLifetime)
	defer ticker.Stop()
	for l.ctx.Err() == nil {
		select {
		case <-ticker.C:
			l.renewals.Go(func() { l.renew(renewed) })
		case until := <-renewed:
			if until.After(validUntil) {
				validUntil = until
			}
		case <-time.After(time.Until(validUntil)):
			l.end(errLapsed)
		case <-l.ctx.Done():
		}
	}
}

func (l *lock) renew(renewed chan<- time.Time) {
	until := time.Now().Add(l.lifetime)
	if err := l.writeTicket(); err != nil {
		return
	}
	select {
	case renewed <- until:
	case <-l.ctx.Done():
	}
}

// release ignores failures, as the ticket expires.
func (l *lock) release(ctx context.Context) {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	if l.isHolder && l.ctx.Err() == nil { // or else the ticket may have lapsed, and the object be another's
		_ = l.client.DeleteObject(l.ctx, l.container, l.holderObject())
	}
	l.end(nil)
	l.renewals.Wait()
	_ = l.client.DeleteObject(ctx, l.container, l.ticket(l.token))
}
