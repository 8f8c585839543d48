package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// A run may show burstLines at once, and then linesPerSecond.
	burstLines     = 20_000
	linesPerSecond = 500

	hiddenOutput = "(not shown, as the config has sensitive outputs)"
)

// lineFeed turns a run's reports, which repeat each other and of which some are missed, into each line once.
type lineFeed struct {
	hide func(string) string
	// passed counts the lines that were shown or skipped.
	passed int64
	// spent is how much of burstLines was in use at spentAt.
	spent   int
	spentAt time.Time
}

// next returns the lines of a report that are new, fit to show.
func (f *lineFeed) next(report wire.Progress, now time.Time) []string {
	lines := endedLines(report.Lines.Text)
	before := min(max(report.Lines.Before, 0), 1<<62) // a machine can write anything
	total := before + int64(len(lines))
	if total <= f.passed {
		return nil
	}
	f.spent = max(0, f.spent-int(min(now.Sub(f.spentAt).Seconds()*linesPerSecond, burstLines)))
	// However little room is left, the last lines are shown: they may say why the run failed.
	count := int(min(total-f.passed, int64(len(lines)), int64(max(burstLines-f.spent, tailLines))))
	skipped := total - f.passed - int64(count)
	f.passed, f.spent, f.spentAt = total, min(f.spent+count, burstLines), now
	shown := f.printable(lines[len(lines)-count:])
	switch {
	case skipped == 1:
		return slices.Insert(shown, 0, "[1 line was skipped]")
	case skipped > 1:
		return slices.Insert(shown, 0, fmt.Sprintf("[%d lines were skipped]", skipped))
	}
	return shown
}

// last returns the lines of a result that are new, fit to show. Heat's own agent numbers no lines, and sends none before.
func (f *lineFeed) last(result wire.Result, now time.Time) []string {
	if result.Lines == (wire.Lines{}) && f.passed == 0 {
		result.Lines.Text = endLine(result.Stdout) + endLine(result.Stderr)
	}
	return f.next(wire.Progress{Lines: result.Lines}, now)
}

func endLine(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

// endedLines leaves out a last line that has no end yet.
func endedLines(text string) []string {
	lines := strings.Split(text, "\n")
	return lines[:len(lines)-1]
}

// printable hides values twice, as taking out control characters can both break one up and put one together.
func (f *lineFeed) printable(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	lines = strings.Split(f.hide(strings.Join(lines, "\n")), "\n")
	for i, line := range lines {
		lines[i] = terminal.Line(line)
	}
	return strings.Split(f.hide(strings.Join(lines, "\n")), "\n")
}
