package fleet

import (
	"strings"
	"testing"
)

func TestComplete(t *testing.T) {
	for name, c := range map[string]struct {
		members []Member
		want    bool
	}{
		"no servers":          {nil, true},
		"a tolerated failure": {[]Member{{Outcome: Failed}, {Outcome: Succeeded}, {Outcome: Unchanged}}, true},
		"one failure more":    {[]Member{{Outcome: Failed}, {Outcome: Failed}}, false},
		"a failed removal":    {[]Member{{Outcome: Failed, Leaving: true}}, false},
		"an old server kept":  {[]Member{{Outcome: Failed}, {Outcome: Kept, Leaving: true}}, true},
		"a run in flight":     {[]Member{{Outcome: Running}}, false},
		"a server left out":   {[]Member{{Outcome: NotTried}}, false},
	} {
		if got := (&Report{Group: Group{Pace: Pace{MaxFailures: 1}}, Members: c.members}).Complete(); got != c.want {
			t.Errorf("%s: Complete() = %v", name, got)
		}
	}
}

func TestNotesShortenAfterTheFirstFew(t *testing.T) {
	var members []Member
	for _, label := range []string{"e", "d", "c", "b", "a"} {
		members = append(members, Member{Target: Target{Label: label}, Warnings: []string{"head", "tail"}})
	}
	members[3].Warnings = nil
	want := "[a] head\ntail\n\n[c] head\ntail\n\n[d] head\ntail\n\n[e] head"
	warnings := func(member Member) string { return strings.Join(member.Warnings, "\n") }
	if got := Notes(members, warnings); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := FullNotes(members, warnings); got != want+"\ntail" {
		t.Errorf("in full: got %q", got)
	}
}
