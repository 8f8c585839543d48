package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// detailedNotes is how many servers get their whole message. A fleet mostly fails for one reason.
const detailedNotes = 3

// Outcome is how a member fared in a rollout.
type Outcome int

// The outcomes.
const (
	NotTried Outcome = iota
	// Unchanged needed no run.
	Unchanged
	Succeeded
	// Running is a run that goes on after Ctrl-C.
	Running
	Failed
	// Kept is a leaving member that stays until the new server with its label has succeeded.
	Kept
	// RolledBack and RollbackFailed had succeeded, before too many others failed.
	RolledBack
	RollbackFailed
)

// Report is how a rollout went.
type Report struct {
	Group   Group
	Members []Member
	// LeftAlone are the deployments of a resumed rollout that were left alone, as they may be another state's.
	LeftAlone []*deployment.Deployment
}

// Count returns how many members had an outcome.
func (r *Report) Count(outcome Outcome) int { return len(r.labels(with(outcome))) }

// TooManyFailed reports whether more servers failed than the group tolerates.
func (r *Report) TooManyFailed() bool { return r.Count(Failed) > r.Group.MaxFailures }

// RemovalFailed reports whether a member could not be removed. MaxFailures never excuses that.
func (r *Report) RemovalFailed() bool {
	return slices.ContainsFunc(r.Members, func(member Member) bool { return member.Leaving && member.Outcome == Failed })
}

// RollbackFailed reports whether a server could not be taken back to what it ran before. MaxFailures never excuses that.
func (r *Report) RollbackFailed() bool { return slices.ContainsFunc(r.Members, Member.rollbackFailed) }

// Complete reports whether every server had its turn, and the failures are within what the group tolerates.
func (r *Report) Complete() bool {
	return !r.TooManyFailed() && !r.RemovalFailed() && !r.RollbackFailed() && r.Count(NotTried)+r.Count(Running) == 0
}

func (m Member) title() string {
	if m.Leaving {
		return m.Label + " (removal)"
	}
	return m.Label
}

func (r *Report) labels(chosen func(Member) bool) []string {
	var labels []string
	for _, member := range r.Members {
		if chosen(member) {
			labels = append(labels, member.title())
		}
	}
	slices.Sort(labels)
	return labels
}

func with(outcome Outcome) func(Member) bool {
	return func(member Member) bool { return member.Outcome == outcome }
}

// listing is a line of a report.
type listing struct {
	heading string
	chosen  func(Member) bool
}

func (r *Report) list(listings []listing) string {
	var lines []string
	for _, row := range listings {
		labels := r.labels(row.chosen)
		if len(labels) > 0 {
			lines = append(lines, fmt.Sprintf("%s (%d): %s", row.heading, len(labels), strings.Join(labels, ", ")))
		}
	}
	return strings.Join(lines, "\n")
}

// Tally lists the servers by outcome, a line for each, and then those that are still out of service.
func (r *Report) Tally() string {
	owed := func(member Member) bool {
		return r.Group.AfterEach != nil && !member.Leaving && member.Deployment != nil && member.Deployment.OwesAfter
	}
	return r.list([]listing{
		{"Failed", with(Failed)}, {"Could not be rolled back", with(RollbackFailed)}, {"Succeeded, and rolled back", with(RolledBack)},
		{"Succeeded", with(Succeeded)}, {"Still running", with(Running)}, {"Not tried", with(NotTried)},
		{"Kept until the new server succeeds", with(Kept)}, {"Needed no run", with(Unchanged)}, {"Still owed after_each", owed},
	})
}

// What a server has after a rollout.
const (
	runsOld     = "On the content that last succeeded there"
	runsNew     = "On the new content"
	runsBroken  = "On content that failed"
	runsPending = "In the middle of a run"
	runsNothing = "Without a deployment"
)

// Releases lists the servers by what they run now.
func (r *Report) Releases() string {
	var listings []listing
	for _, heading := range []string{runsOld, runsNew, runsBroken, runsPending, runsNothing} {
		listings = append(listings, listing{heading, func(member Member) bool { return !member.Leaving && r.Group.release(member) == heading }})
	}
	return r.list(listings)
}

func (g Group) release(member Member) string {
	deployed := member.Deployment
	if deployed == nil {
		return runsNothing
	}
	diff := g.diff(deployed.Arguments, member.Target)
	switch {
	case deployed.Status == heat.DeploymentInProgress:
		return runsPending
	case deployed.Status == heat.DeploymentFailed:
		return runsBroken
	case deployed.RolledBack || diff.Changed:
		return runsOld
	}
	return runsNew
}

// Failures explains the members' errors. Those of a failed rollback come first, and are never shortened.
func (r *Report) Failures(describe func(error) string) string {
	var rollbacks, others []Member
	for _, member := range r.Members {
		if member.rollbackFailed() {
			rollbacks = append(rollbacks, member)
		} else if member.Err != nil {
			others = append(others, member)
		}
	}
	explain := func(member Member) string { return describe(member.Err) }
	return strings.TrimSpace(FullNotes(rollbacks, explain) + "\n\n" + Notes(others, explain))
}

// Notes joins what note says of each member, by label. Past the first few, only a note's first line is kept.
func Notes(members []Member, note func(Member) string) string {
	return joinNotes(members, note, detailedNotes)
}

// FullNotes is Notes for texts that differ from server to server, of which no line may be lost.
func FullNotes(members []Member, note func(Member) string) string {
	return joinNotes(members, note, len(members))
}

func joinNotes(members []Member, note func(Member) string, detailed int) string {
	members = slices.Clone(members)
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.title(), b.title()) })
	var notes []string
	for _, member := range members {
		text := note(member)
		if len(notes) >= detailed {
			text, _, _ = strings.Cut(text, "\n")
		}
		if text != "" {
			notes = append(notes, fmt.Sprintf("[%s] %s", member.title(), text))
		}
	}
	return strings.Join(notes, "\n\n")
}
