package run

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// rememberedLines is how many of the latest lines a transcript keeps, to find its place in a result.
const rememberedLines = 50

// shellTrace matches a command as `set -x` prints it.
var shellTrace = regexp.MustCompile(`(?m)^\++ `)

// TracesUnwrittenOutput reports whether a result's streams may hold a sensitive output that cannot be masked, as the
// script printed its commands and ended before it wrote that output.
func TracesUnwrittenOutput(result *wire.Result, sensitive []string) bool {
	return LacksOutput(result, sensitive) && shellTrace.MatchString(result.Stderr+"\n"+result.Stdout)
}

// LacksOutput reports whether a run has left out any of the outputs.
func LacksOutput(result *wire.Result, outputs []string) bool {
	return slices.ContainsFunc(outputs, func(name string) bool { return result.Outputs[name] == nil })
}

// transcript turns what an Onlooker sees of a run into each line once, hidden as in the run's own error.
type transcript struct {
	feed      lineFeed
	sensitive []string
	// latest are the last lines that were shown, as the machine sent them.
	latest []string
}

// live has no line of a config with sensitive outputs, which are known only at the end, if at all.
func (t *transcript) live(progress wire.Progress) []string {
	if len(t.sensitive) > 0 {
		return nil
	}
	shown := t.feed.next(progress, time.Now())
	if len(shown) > 0 {
		lines := endedLines(progress.Lines.Text)
		t.latest = lines[max(0, len(lines)-rememberedLines):]
	}
	return shown
}

// unfinished returns a last line that has no end yet. In a run that hangs, that is often a question.
func (t *transcript) unfinished(progress wire.Progress) []string {
	tail, lostStart := strings.CutPrefix(progress.Tail, wire.CutNotice)
	start := strings.LastIndex(tail, "\n") + 1
	if len(t.sensitive) > 0 || start == len(tail) || lostStart && start == 0 {
		return nil
	}
	line := strings.TrimRight(tail[start:], "\uFFFD") // half a character arrives as that
	return []string{t.hideUnfinished(terminal.Line(t.hideUnfinished(line)))}
}

// hideUnfinished treats a line as one that was cut, since it too may end in the middle of a value.
func (t *transcript) hideUnfinished(line string) string {
	return strings.TrimSuffix(t.feed.hide(line+wire.LineCut), wire.LineCut)
}

// finish shows what the result has beyond the lines that were shown.
func (t *transcript) finish(result wire.Result, screen Screen) error {
	wasStopped := result.Outcome == wire.Cancelled || result.Outcome == wire.TimedOut
	if TracesUnwrittenOutput(&result, t.sensitive) || wasStopped && LacksOutput(&result, t.sensitive) {
		screen.Note("Its output is not shown, as a sensitive output was not written and so cannot be masked. Read the run's log on the machine.")
		return nil
	}
	if t.feed.passed > 0 && result.Lines != (wire.Lines{}) {
		return screen.Lines(t.feed.last(result, time.Now()))
	}
	hide := OutputMask(&result, t.sensitive)
	stdout, stderr := wholeLines(hide(result.Stdout)), wholeLines(hide(result.Stderr))
	if LacksOutput(&result, t.sensitive) {
		return t.showAsInError(stdout, stderr, screen)
	}
	if t.feed.passed > 0 {
		var found bool
		stdout, stderr, found = linesAfter(stdout, stderr, t.feed.passed, t.latest)
		if !found {
			screen.Note("The run has ended. Its last lines follow, of which some may be above.")
			stdout, stderr = stdout[max(0, len(stdout)-tailLines):], stderr[max(0, len(stderr)-tailLines):]
		}
	}
	if err := screen.Lines(t.feed.printable(stdout)); err != nil {
		return err
	}
	if len(stderr) > 0 && t.feed.passed == 0 {
		screen.Note("Its standard error:")
	}
	return screen.Lines(t.feed.printable(stderr))
}

// showAsInError shows no more than the run's own error does, as the rest may hold a value that no mask knows.
func (t *transcript) showAsInError(stdout, stderr []string, screen Screen) error {
	lines := t.feed.printable(stderr)
	if strings.TrimSpace(strings.Join(lines, "")) == "" {
		lines = t.feed.printable(stdout)
	}
	screen.Note("Only its last lines are shown, as a sensitive output was not written and so cannot be masked.")
	return screen.Lines(endedLines(endLine(LastLines(strings.Join(lines, "\n")))))
}

// withoutColouredLines puts a notice in the place of each line that has control characters.
func withoutColouredLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.ReplaceAll(line, "\r", "")
		if terminal.Printable(line) != line {
			lines[i] = "[a line with colours is not shown, as this machine's older agent may have missed a secret in it]"
		}
	}
	return strings.Join(lines, "\n")
}

// wholeLines leaves out the first line of a stream that was cut, as half a line may hold half a value, which no mask matches.
func wholeLines(stream string) []string {
	lines := endedLines(endLine(stream))
	if strings.HasPrefix(stream, wire.CutNotice) && len(lines) > 1 {
		return slices.Delete(lines, 1, 2)
	}
	return lines
}

// linesAfter returns what is left of two streams once count of their lines were shown together, of which latest were
// the last. A recorded result does not say how they were interleaved, so this looks for a split that ends in those lines.
func linesAfter(stdout, stderr []string, count int64, latest []string) (restOut, restErr []string, found bool) {
	if count > int64(len(stdout)+len(stderr)) || wasCut(stdout) || wasCut(stderr) {
		return stdout, stderr, false
	}
	for fromOut := min(int(count), len(stdout)); fromOut >= max(0, int(count)-len(stderr)); fromOut-- {
		fromErr := int(count) - fromOut
		if endTogetherIn(stdout[:fromOut], stderr[:fromErr], latest) {
			return stdout[fromOut:], stderr[fromErr:], true
		}
	}
	return stdout, stderr, false
}

func wasCut(lines []string) bool { return len(lines) > 0 && lines[0]+"\n" == wire.CutNotice }

// endTogetherIn reports whether taking lines from the ends of two streams can give latest.
func endTogetherIn(one, other, latest []string) bool {
	for _, line := range slices.Backward(latest) {
		switch {
		case len(one) > 0 && one[len(one)-1] == line:
			one = one[:len(one)-1]
		case len(other) > 0 && other[len(other)-1] == line:
			other = other[:len(other)-1]
		default:
			return false
		}
	}
	return true
}
