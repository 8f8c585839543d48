package node

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const (
	// checkRounds bounds the rewriting of a document that others keep changing. Each of them checks its own write too.
	checkRounds = 4
	// recentTime is how long what has been read may go into a document, and how long its check may be put off.
	recentTime = 5 * time.Second
	// checkTime bounds a check that nobody waits for.
	checkTime = time.Minute
)

// publisher writes one node's document for all of this process's channels to it.
//
// The store has no compare-and-swap, and another pipeline may write at the same time. So every write is followed by
// a check, which builds the document anew from fresh reads and writes it if it differs: the last writer then sees
// the final truth. As the check makes up for it, the write itself can use what was read a moment ago, and one check
// does for all writes before it.
type publisher struct {
	nodes *Nodes
	id    string

	// mutex guards the rest. A write or a check also holds the node's lock in Nodes.publishing.
	mutex sync.Mutex
	// node, objects and oneOffs are what a document is built from, beside Heat's rows.
	node    reading[*Node]
	objects reading[[]string]
	oneOffs oneOffs
	// soon is the latest announcement, which stays so that a check finds the document as it was written.
	soon string
	// written is the digest of the latest document, and when its build began. omitted is what it left out.
	written reading[[sha256.Size]byte]
	omitted []heat.Deployment
	// intact and replaced are when the store was last seen to have that document, and another.
	intact, replaced time.Time
	unchecked        bool
	// waiters counts the channels that have put off their checks, and timer makes a check in time for them.
	waiters int
	timer   *time.Timer
}

// reading is a value, and when the request for it began.
type reading[T any] struct {
	value T
	began time.Time
}

func (r *reading[T]) note(value T, began time.Time) {
	if !began.Before(r.began) {
		*r = reading[T]{value, began}
	}
}

func (r reading[T]) isSince(since time.Time) bool { return !r.began.IsZero() && !r.began.Before(since) }

func (n *Nodes) publisher(id string) *publisher {
	stored, _ := n.publishers.LoadOrStore(id, &publisher{nodes: n, id: id})
	return stored.(*publisher)
}

func (p *publisher) locked(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
}

// publish is for a node whose record has just been written.
func (n *Nodes) publish(ctx context.Context, node *Node) (omitted []heat.Deployment, err error) {
	p, saved := n.publisher(node.ID), *node
	p.locked(func() { p.node.note(&saved, time.Now()) })
	err = p.publish(ctx)
	return p.latestOmitted(), err
}

// writeDocument is for settings that the node's record does not have, which a check would take back.
func (n *Nodes) writeDocument(ctx context.Context, node *Node) error {
	p, now := n.publisher(node.ID), time.Now()
	unlock, err := n.publishing.Lock(ctx, node.ID)
	if err != nil {
		return err
	}
	defer unlock()
	document, _, err := p.build(ctx, node, now, now)
	if err != nil {
		return err
	}
	p.locked(func() { p.intact = time.Time{} })
	return n.swift.PutObject(ctx, container(node.ID), documentObject, document, 0)
}

func (p *publisher) publish(ctx context.Context) error {
	if err := p.write(ctx); err != nil {
		return err
	}
	return p.check(ctx, time.Now())
}

// write returns once the store has a document whose build began after the call. A check is then owed.
func (p *publisher) write(ctx context.Context) error {
	called := time.Now()
	unlock, err := p.nodes.publishing.Lock(ctx, p.id)
	if err != nil {
		return err
	}
	defer unlock()
	var done bool
	p.locked(func() { done = p.written.began.After(called) })
	if done {
		return nil
	}
	since := p.usableSince()
	_, err = p.rebuild(ctx, since, since, true)
	return err
}

// usableSince returns the time from which reads are good enough for a write. While the document is still ours,
// nobody has published anything that the reads behind it lack.
func (p *publisher) usableSince() (since time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if since = time.Now().Add(-recentTime); p.intact.After(since) {
		since = time.Time{}
	}
	if p.replaced.After(since) {
		return p.replaced
	}
	return since
}

// check does nothing unless one is owed. It reads the node's one-offs again only if that was last done before
// oneOffsSince, since a one-off always has someone waiting for it, who puts it back.
func (p *publisher) check(ctx context.Context, oneOffsSince time.Time) error {
	unlock, err := p.nodes.publishing.Lock(ctx, p.id)
	if err != nil {
		return err
	}
	defer unlock()
	var owed bool
	p.locked(func() { owed = p.unchecked })
	for round := 0; owed && round < checkRounds; round++ {
		if owed, err = p.rebuild(ctx, time.Now(), oneOffsSince, false); err != nil {
			return err
		}
	}
	p.locked(func() { p.unchecked = false })
	return nil
}

// rebuild writes the document if it differs from the latest, or if always is set.
func (p *publisher) rebuild(ctx context.Context, since, oneOffsSince time.Time, always bool) (wrote bool, err error) {
	began := time.Now()
	document, omitted, err := p.build(ctx, nil, since, oneOffsSince)
	if err != nil {
		return false, err
	}
	digest := sha256.Sum256(document)
	p.locked(func() {
		if p.omitted, wrote = omitted, always || digest != p.written.value; wrote {
			p.written, p.unchecked = reading[[sha256.Size]byte]{}, true // a write that fails may land all the same
		}
	})
	if !wrote {
		return false, nil
	}
	if err := p.nodes.swift.PutObject(ctx, container(p.id), documentObject, document, 0); openstack.IsNotFound(err) {
		return false, channel.ErrGone
	} else if err != nil {
		return false, err
	}
	p.locked(func() { p.written, p.intact = reading[[sha256.Size]byte]{digest, began}, time.Now() })
	return true, nil
}

// saw takes the digest of the document that a read has found in the store.
func (p *publisher) saw(digest [sha256.Size]byte, began time.Time) {
	p.locked(func() {
		switch {
		case digest == p.written.value:
			p.intact = time.Now()
		case began.After(p.intact): // otherwise it may be our own, from before a write
			p.replaced = time.Now()
		}
	})
}

func (p *publisher) latestOmitted() (omitted []heat.Deployment) {
	p.locked(func() { omitted = p.omitted })
	return omitted
}

// checkLater makes sure of a check within recentTime, for as long as anyone waits.
func (p *publisher) checkLater(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil || p.waiters == 0 {
		return
	}
	p.timer = time.AfterFunc(recentTime, func() {
		p.locked(func() { p.timer = nil })
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTime)
		defer cancel()
		if err := channel.IgnoreGone(p.check(limited, p.usableSince())); err != nil {
			tflog.Warn(ctx, "Could not check the node's document", map[string]any{"error": err.Error()})
			p.checkLater(ctx)
		}
	})
}

// leave ends a wait. The last to leave makes the check.
func (p *publisher) leave(ctx context.Context) error {
	var last bool
	p.locked(func() {
		p.waiters--
		if last = p.waiters == 0; last && p.timer != nil {
			p.timer.Stop()
			p.timer = nil
		}
	})
	if !last {
		p.checkLater(ctx)
		return nil
	}
	return p.check(ctx, p.usableSince())
}
