package action

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func ended(how run.Ending, result *wire.Result) *ending {
	return &ending{took: 1240 * time.Millisecond, outcome: run.Outcome{Ending: how, Reason: "Why", Result: result}}
}

// after returns the summary with a turn for each ending. A nil one is not tried.
func (s summary) after(endings ...*ending) summary {
	for i, e := range endings {
		if s.turns = append(s.turns, &turn{label: "web"}); e != nil {
			s.note(s.turns[i], *e)
		}
	}
	return s
}

func TestAServersEndShowsNothingSensitive(t *testing.T) {
	source := softwareconfig.Source{Config: wire.Config{Inputs: []wire.Input{wire.TextInput("word", "plum-7731")}}, SensitiveOutputs: []string{"key"}}
	outputs := map[string]json.RawMessage{"key": wire.Quote("k-4410"), "note": wire.Quote("k-4410\x1b\nplum-7731\n")}
	const shown = `, key = (sensitive), note = "(sensitive)\x1b\n${word}"`
	for _, c := range []struct {
		ending       *ending
		line, detail string
	}{
		{ended(run.Succeeded, &wire.Result{Outputs: outputs}), "exit code 0 after 1.2s" + shown, ""},
		{ended(run.Failed, &wire.Result{ExitCode: 3, Outputs: outputs, Stderr: "k-4410 plum-7731"}), "failed with exit code 3 after 1.2s" + shown, "stderr:\n  (sensitive) ${word}"},
		{ended(run.Failed, &wire.Result{ExitCode: 3, Stderr: "k-4410"}), "failed with exit code 3 after 1.2s", "cannot be masked"},
		{ended(run.Failed, &wire.Result{ExitCode: 1, Outcome: wire.TimedOut}), "timed out after 1.2s", "Why."},
		{ended(run.Cancelled, nil), "cancelled after 1.2s", "Why."},
		{&ending{err: errors.New("no agent")}, "failed after 0s", "no agent."},
		{nil, "not tried", "not tried: 1"},
	} {
		s := summary{content: softwareconfig.Content{Source: source}}.after(c.ending)
		if got := s.closingLines()[0]; got != "web: "+c.line {
			t.Errorf("got %q, want %q", got, c.line)
		}
		var diags diag.Diagnostics
		if s.diagnose(c.ending == nil, &diags); diags.HasError() != (c.detail != "") {
			t.Errorf("%s: %v", c.line, diags)
		}
		for _, problem := range diags {
			if !strings.Contains(problem.Detail(), c.detail) || strings.Contains(problem.Detail(), "k-4410") {
				t.Errorf("%s: %s", c.line, problem.Detail())
			}
		}
	}
}

func TestFailuresWithinTheLimitOnlyWarn(t *testing.T) {
	for maxFailures, wantErrors := range []int{1, 1, 0} {
		var diags diag.Diagnostics
		endings := []*ending{ended(run.Failed, nil), ended(run.Succeeded, &wire.Result{}), ended(run.TimedOut, nil)}
		summary{maxFailures: maxFailures}.after(endings...).diagnose(false, &diags)
		if len(diags) != 1 || diags.ErrorsCount() != wantErrors || diags[0].Summary() != "The run failed on 2 of 3 servers" {
			t.Errorf("max_failures = %d: %v", maxFailures, diags)
		}
	}
}

func TestAnInterruptFailsTheActionEvenAfterEveryRunHasSucceeded(t *testing.T) {
	var diags diag.Diagnostics
	summary{}.after(ended(run.Succeeded, &wire.Result{})).diagnose(true, &diags)
	if diags.ErrorsCount() != 1 || diags[0].Summary() != "The run was interrupted" {
		t.Errorf("got %v", diags)
	}
}

func TestNoticesBecomeAWarning(t *testing.T) {
	source := softwareconfig.Source{Config: wire.Config{Inputs: []wire.Input{wire.TextInput("word", "plum-7731")}}}
	var diags diag.Diagnostics
	result := &wire.Result{Notices: []string{"/etc/plum-7731 was copied."}}
	summary{content: softwareconfig.Content{Source: source}}.after(ended(run.Succeeded, result)).diagnose(false, &diags)
	if len(diags) != 1 || diags.HasError() || diags[0].Detail() != "web: /etc/${word} was copied." {
		t.Errorf("got %v", diags)
	}
}
