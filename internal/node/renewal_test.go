package node

import (
	"testing"
	"time"
)

func TestWhoRenewsATicket(t *testing.T) {
	now := time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	aged := func(days time.Duration) time.Time { return ticketEnd(now.Add(-days * day)) }
	for name, test := range map[string]struct {
		facts                 ticketFacts
		faulty, anyone, byRun bool
	}{
		"written today":                {facts: ticketFacts{until: aged(0)}},
		"written yesterday":            {facts: ticketFacts{until: aged(1)}, byRun: true},
		"another key's, and sound":     {facts: ticketFacts{until: aged(179), otherKey: true}},
		"with just over a year left":   {facts: ticketFacts{until: aged(180), otherKey: true}, anyone: true, byRun: true},
		"expired":                      {ticketFacts{until: aged(550)}, true, true, true},
		"of a key that has been ended": {ticketFacts{until: aged(0), otherKey: true, refused: true}, true, true, true},
		"missing":                      {ticketFacts{missing: true}, true, true, true},
	} {
		faulty, anyone, byRun := test.facts.fault(now) != "", test.facts.needsAnyone(now), test.facts.renewedByRun(now)
		if faulty != test.faulty || anyone != test.anyone || byRun != test.byRun {
			t.Errorf("a ticket that is %s: faulty %t, needs anyone %t, renewed by a run %t", name, faulty, anyone, byRun)
		}
	}
}
