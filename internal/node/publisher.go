package node

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	// checkRounds bounds the rewriting of a document that others keep changing. Each of them checks its own write too.
	checkRounds = 4
	// lastCheckTries is beside the retries of each request.
	lastCheckTries = 3
	// recentTime is how long what has been read may go into a document, and how long its check may be put off.
	recentTime = 5 * time.Second
	// checkTime bounds a check that nobody waits for.
	checkTime = time.Minute
)

// publisher writes one node's document for all of this process's channels to it.
//
// The store has no compare-and-swap, and another pipeline may write at the same time. So every write is followed by
// a check, which builds the document anew from fresh reads and writes it if it differs: the last writer then sees
// the final truth. One check does for all writes before it. The write itself uses earlier reads, if a look at the
// stored document shows that nobody has published anything since.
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
	written   reading[[sha256.Size]byte]
	omitted   []heat.Deployment
	unchecked bool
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
	return n.store.Put(ctx, container(node.ID), documentObject, document)
}

func (p *publisher) publish(ctx context.Context) error {
	if err := p.write(ctx); err != nil {
		return err
	}
	return p.check(ctx, true)
}

// write returns once the store has a document whose build began after the call. A check is then owed.
func (p *publisher) write(ctx context.Context) error {
	called := time.Now()
	unlock, err := p.nodes.publishing.Lock(ctx, p.id)
	if err != nil {
		return err
	}
	defer unlock()
	var written reading[[sha256.Size]byte]
	if p.locked(func() { written = p.written }); written.began.After(called) {
		return nil
	}
	began := time.Now()
	since := began.Add(-recentTime)
	if !written.began.IsZero() {
		since = time.Time{} // reads of any age will do if the document is still the one that was built from them
	}
	document, omitted, err := p.build(ctx, nil, since, since)
	if err != nil {
		return err
	}
	_, stored, err := p.nodes.readDocument(ctx, p.id)
	if err != nil {
		return err
	}
	usable := sha256.Sum256(stored.Body) == written.value
	if written.began.IsZero() {
		usable = isIdleAndWithin(stored.Body, document)
	}
	if now := time.Now(); !usable {
		if document, omitted, err = p.build(ctx, nil, now, now); err != nil {
			return err
		}
	}
	p.locked(func() { p.omitted = omitted })
	return p.put(ctx, document, began)
}

// put takes the time at which the document's build began, if it was built.
func (p *publisher) put(ctx context.Context, document []byte, began time.Time) error {
	p.locked(func() { p.written, p.unchecked = reading[[sha256.Size]byte]{}, true }) // a write that fails may land all the same
	if err := p.nodes.store.Put(ctx, container(p.id), documentObject, document); store.IsNotFound(err) {
		return channel.ErrGone
	} else if err != nil {
		return err
	}
	p.locked(func() { p.written = reading[[sha256.Size]byte]{sha256.Sum256(document), began} })
	return nil
}

// check does nothing unless one is owed. Unless it is thorough, it does not look for one-offs that are new, since
// whoever waits for one puts it back.
func (p *publisher) check(ctx context.Context, thorough bool) error {
	unlock, err := p.nodes.publishing.Lock(ctx, p.id)
	if err != nil {
		return err
	}
	defer unlock()
	var owed bool
	p.locked(func() { owed = p.unchecked })
	for round := 0; owed && round < checkRounds; round++ {
		var oneOffsSince time.Time
		began := time.Now()
		p.locked(func() {
			if thorough || len(p.oneOffs.others.value) > 0 { // those may have ended
				oneOffsSince = began
			}
		})
		document, omitted, err := p.build(ctx, nil, began, oneOffsSince)
		if err != nil {
			return err
		}
		if p.locked(func() { p.omitted, owed = omitted, sha256.Sum256(document) != p.written.value }); owed {
			if err := p.put(ctx, document, began); err != nil {
				return err
			}
		}
	}
	p.locked(func() { p.unchecked = false })
	return nil
}

func (p *publisher) latestOmitted() (omitted []heat.Deployment) {
	p.locked(func() { omitted = p.omitted })
	return omitted
}
