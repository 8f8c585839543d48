package action

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// shownOutputBytes limits each output in a closing line.
	shownOutputBytes = 1000
	// explainedFailures limits the error. Each further failure still has its closing line.
	explainedFailures = 10
)

// turn is one server's part of the action. It keeps only text for the summary, as a result may take a megabyte.
type turn struct {
	label, serverID string
	// closingLine is empty for a server that was not tried, and failure unless it has failed.
	closingLine, failure string
	// notices are what the agent has to say even of a run that succeeded.
	notices []string
}

// ending is how a server's run ended.
type ending struct {
	// outcome counts only if err is nil.
	outcome run.Outcome
	err     error
	took    time.Duration
}

func (e ending) failed() bool { return e.err != nil || e.outcome.Ending != run.Succeeded }

// summary says how the action went.
type summary struct {
	turns       []*turn
	content     softwareconfig.Content
	maxFailures int
}

// note records how a turn ended.
func (s summary) note(t *turn, e ending) {
	t.closingLine = s.closingLine(e)
	if e.failed() {
		t.failure = t.label + ": " + s.explain(e)
	}
	if result := e.outcome.Result; result != nil && len(result.Notices) > 0 {
		hide := s.mask(result).Text
		for _, notice := range result.Notices {
			t.notices = append(t.notices, t.label+": "+terminal.Printable(hide(notice)))
		}
	}
}

func (s summary) closingLines() (lines []string) {
	for _, turn := range s.turns {
		lines = append(lines, turn.label+": "+cmp.Or(turn.closingLine, "not tried"))
	}
	return lines
}

func (s summary) closingLine(e ending) string {
	after, result := " after "+e.took.Round(100*time.Millisecond).String(), e.outcome.Result
	switch {
	case e.err == nil && (e.outcome.Ending == run.TimedOut || result != nil && result.Outcome == wire.TimedOut):
		return "timed out" + after
	case e.err == nil && e.outcome.Ending == run.Cancelled:
		return "cancelled" + after
	case e.err != nil || result == nil || result.Outcome != "": // nothing has exited
		return "failed" + after
	}
	line := fmt.Sprintf("exit code %d%s", result.ExitCode, after)
	if e.failed() {
		line = "failed with " + line
	}
	hide := s.mask(result).Text
	for _, name := range slices.Sorted(maps.Keys(result.Outputs)) {
		value := "(sensitive)"
		if !slices.Contains(s.content.SensitiveOutputs, name) {
			text := hide(strings.TrimSuffix(wire.Text(result.Outputs[name]), "\n"))
			value = strconv.Quote(text)
			if len(text) > shownOutputBytes {
				value = fmt.Sprintf("%q... (%d bytes)", strings.ToValidUTF8(text[:shownOutputBytes], ""), len(text))
			}
		}
		line += ", " + terminal.Line(name) + " = " + value
	}
	return line
}

func (s summary) mask(result *wire.Result) run.Mask {
	return run.ContentMask(s.content).WithOutputs(result, s.content.SensitiveOutputs)
}

// diagnose gives an error if too many servers have failed or the action was cut short, and a warning for fewer.
func (s summary) diagnose(interrupted bool, diags *diag.Diagnostics) {
	var details, notices []string
	failures, untried := 0, 0
	for _, turn := range s.turns {
		notices = append(notices, turn.notices...)
		if turn.closingLine == "" {
			untried++
		} else if turn.failure != "" {
			failures++
			if failures <= explainedFailures {
				details = append(details, turn.failure)
			}
		}
	}
	if len(notices) > 0 {
		diags.AddWarning("The run has left notices", tf.JoinWarnings(notices))
	}
	if failures > explainedFailures {
		details = append(details, fmt.Sprintf("Further servers that failed: %d.", failures-explainedFailures))
	}
	if untried > 0 {
		details = append(details, fmt.Sprintf("Servers that were not tried: %d.", untried))
	}
	title, detail := fmt.Sprintf("The run failed on %d of %d servers", failures, len(s.turns)), strings.Join(details, "\n\n")
	if len(s.turns) == 1 {
		title = "The run failed"
	}
	switch {
	case interrupted:
		diags.AddError("The run was interrupted", "\n"+terminal.Indent(strings.Join(s.closingLines(), "\n"))+"\n\n"+detail) // the screen is closed
	case len(details) == 0:
	case failures > s.maxFailures:
		diags.AddError(title, detail)
	default:
		diags.AddWarning(title, fmt.Sprintf("%s\n\nThat is within max_failures = %d.", detail, s.maxFailures))
	}
}

// explain repeats the end of a failed run's output, which other servers' lines may have buried.
func (s summary) explain(e ending) string {
	if e.err != nil {
		return tf.SentenceEnd(tf.Describe(e.err))
	}
	text, result := terminal.Printable(e.outcome.Reason), e.outcome.Result
	if !strings.Contains(text, "\n") {
		text = tf.SentenceEnd(text)
	}
	if result == nil || e.outcome.Ending != run.Failed {
		return text
	}
	if slices.ContainsFunc(s.content.SensitiveOutputs, func(name string) bool { return result.Outputs[name] == nil }) {
		return text + " Its output is not shown, as a sensitive output was not written and so cannot be masked. The run's log on the machine has it."
	}
	hide := s.mask(result).Stream
	if stderr := run.LastLines(hide(result.Stderr)); stderr != "" {
		return text + " Last lines of stderr:\n" + terminal.Indent(stderr)
	}
	if stdout := run.LastLines(hide(result.Stdout)); stdout != "" {
		return text + " Last lines of stdout:\n" + terminal.Indent(stdout)
	}
	return text
}
