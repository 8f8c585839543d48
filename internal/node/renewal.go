package node

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	day = 24 * time.Hour
	// ticketLife is how long the URLs in a new ticket last.
	ticketLife = 550 * day
	// leastLife is what must be left of that, so that a machine works for over a year after any apply.
	leastLife = 370 * day
)

// ticketEnd is the same all day, so that runs write a ticket once a day at most.
func ticketEnd(now time.Time) time.Time { return now.UTC().Add(ticketLife).Truncate(day) }

// Renewal is the state of a node's ticket. It is the zero value for a node that needs none.
type Renewal struct {
	// Until is when the machine's URLs expire.
	Until time.Time
	// Due means that a plan should propose to renew them.
	Due bool
	// Fault says why the machine cannot get runs until then, if it cannot. It follows "as" in a sentence.
	Fault string
}

// ticketFacts is what is known of a stored ticket.
type ticketFacts struct {
	missing bool
	until   time.Time
	// otherKey is set if this process would sign differently, and refused if the store no longer takes the ticket's key.
	otherKey, refused bool
}

func (f ticketFacts) fault(now time.Time) string {
	switch {
	case f.missing:
		return "its ticket is missing from the store, or is damaged"
	case !now.Before(f.until):
		return "its URLs expired on " + f.until.Format(time.DateOnly)
	case f.refused:
		return "the access key that signed its URLs was withdrawn"
	}
	return ""
}

// needsAnyone reports whether the ticket should be written by whoever can.
func (f ticketFacts) needsAnyone(now time.Time) bool {
	return f.fault(now) != "" || f.until.Sub(now) < leastLife
}

// renewedByRun leaves a sound ticket with the key that it has. A run may come from a person's own key, or from
// another state's, and the machine must not come to depend on that.
func (f ticketFacts) renewedByRun(now time.Time) bool {
	return f.needsAnyone(now) || !f.otherKey && f.until.Before(ticketEnd(now))
}

func (n *Nodes) inspectTicket(ctx context.Context, renewals store.Renewals, node *Node) (ticketFacts, error) {
	ticket, err := n.readTicket(ctx, renewals, node)
	if ticket == nil || err != nil {
		return ticketFacts{missing: true, otherKey: true}, err
	}
	keyID, err := renewals.KeyID(ctx)
	if err != nil || keyID == ticket.KeyID {
		return ticketFacts{until: ticket.Until}, err
	}
	accepted, err := renewals.Accepts(ctx, ticket.Sample)
	return ticketFacts{until: ticket.Until, otherKey: true, refused: !accepted}, err
}

// CheckRenewal needs only the right to read. It returns ErrGone for a node whose delete was cut short.
func (n *Nodes) CheckRenewal(ctx context.Context, node *Node) (Renewal, error) {
	renewals, needed := n.renewalsFor(node)
	if !needed {
		return Renewal{}, nil
	}
	facts, err := n.inspectTicket(ctx, renewals, node)
	if err != nil {
		return Renewal{}, err
	}
	if facts.missing {
		leaving, err := n.isLeaving(ctx, node.Name, node.ID)
		if err != nil {
			return Renewal{}, err
		}
		if leaving {
			return Renewal{}, channel.ErrGone
		}
	}
	now := time.Now()
	renewal := Renewal{Until: facts.until, Due: facts.needsAnyone(now), Fault: facts.fault(now)}
	if facts.otherKey && !renewal.Due {
		// A key that may only read is a plan's own, and no successor to the ticket's.
		renewal.Due, err = renewals.MayWrite(ctx)
	}
	return renewal, err
}

// renew writes the node's ticket with this process's key, if it has one, and notes until when that lasts.
func (n *Nodes) renew(ctx context.Context, node *Node) error {
	renewals, needed := n.renewalsFor(node)
	if !needed {
		return nil
	}
	until := ticketEnd(time.Now())
	if err := n.writeTicket(ctx, renewals, node, true); err != nil {
		return err
	}
	node.RenewedUntil = until
	return nil
}

// renewForRun looks at a node's ticket once in a process.
func (n *Nodes) renewForRun(ctx context.Context, node *Node) error {
	renewals, needed := n.renewalsFor(node)
	if !needed {
		return nil
	}
	_, err := n.renewed.Get(ctx, node.ID, func() (bool, error) {
		facts, err := n.inspectTicket(ctx, renewals, node)
		if err != nil || !facts.renewedByRun(time.Now()) {
			return false, err
		}
		return true, n.writeTicket(ctx, renewals, node, facts.otherKey)
	})
	return err
}
