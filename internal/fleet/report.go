package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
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
)

// Report is how a rollout went.
type Report struct {
	Group   Group
	Members []Member
	// LeftAlone are the deployments of a resumed rollout that were left alone, as they may be another state's.
	LeftAlone []*deployment.Deployment
}

// Count returns how many members had an outcome.
func (r *Report) Count(outcome Outcome) int { return len(r.labels(outcome)) }

// TooManyFailed reports whether more servers failed than the group tolerates.
func (r *Report) TooManyFailed() bool { return r.Count(Failed) > r.Group.MaxFailures }

// RemovalFailed reports whether a member could not be removed. MaxFailures never excuses that.
func (r *Report) RemovalFailed() bool {
	return slices.ContainsFunc(r.Members, func(member Member) bool { return member.Leaving && member.Outcome == Failed })
}

// Complete reports whether every server had its turn, and the failures are within what the group tolerates.
func (r *Report) Complete() bool {
	return !r.TooManyFailed() && !r.RemovalFailed() && r.Count(NotTried)+r.Count(Running) == 0
}

func (m Member) title() string {
	if m.Leaving {
		return m.Label + " (removal)"
	}
	return m.Label
}

func (r *Report) labels(outcome Outcome) []string {
	var labels []string
	for _, member := range r.Members {
		if member.Outcome == outcome {
			labels = append(labels, member.title())
		}
	}
	slices.Sort(labels)
	return labels
}

// Tally lists the servers by outcome, a line for each.
func (r *Report) Tally() string {
	rows := []struct {
		outcome Outcome
		heading string
	}{
		{Failed, "Failed"}, {Succeeded, "Succeeded"}, {Running, "Still running"}, {NotTried, "Not tried"},
		{Kept, "Kept until the new server succeeds"}, {Unchanged, "Needed no run"},
	}
	var lines []string
	for _, row := range rows {
		labels := r.labels(row.outcome)
		if len(labels) > 0 {
			lines = append(lines, fmt.Sprintf("%s (%d): %s", row.heading, len(labels), strings.Join(labels, ", ")))
		}
	}
	return strings.Join(lines, "\n")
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
