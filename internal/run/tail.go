package run

import (
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// unknownSkip stands in for a count where the agent does not number its lines.
const unknownSkip = "[some lines were skipped]"

// tailFeed finds the new lines of an agent that does not number them. Its reports have the end of both streams mixed,
// and its result has each stream apart, so lines can only be matched by their text.
type tailFeed struct {
	last []string
	// shown counts how often each line was passed on. It starts again when it has grown to maxShownBytes.
	shown      map[string]int
	shownBytes int
}

const maxShownBytes = wire.MaxResultBytes

// next takes the longest end of the last tail that begins this one for the part that they share.
func (f *tailFeed) next(tail string) []string {
	lines, cut := linesAfterCut(tail, wire.MaxLineBytes)
	if len(lines) == 0 {
		return nil
	}
	shared := min(len(lines), len(f.last))
	for !slices.Equal(f.last[len(f.last)-shared:], lines[:shared]) {
		shared--
	}
	f.last = lines
	uncounted := lines[shared:]
	if f.shown == nil || f.shownBytes > maxShownBytes {
		f.shown, f.shownBytes, uncounted = map[string]int{}, 0, lines
	}
	for _, line := range uncounted {
		f.shown[strings.Clone(line)]++
		f.shownBytes += len(line) + 1
	}
	if cut && shared == 0 {
		return append([]string{unknownSkip}, lines...)
	}
	return lines[shared:]
}

// rest returns the lines of a result that came after the last report: those of stdout, and then those of stderr.
func (f *tailFeed) rest(result wire.Result) (rest []string) {
	stdout, stdoutCut := linesAfterCut(endLine(result.Stdout), wire.MaxLinesBytes)
	stderr, stderrCut := linesAfterCut(endLine(result.Stderr), wire.MaxLinesBytes)
	printed := map[string]int{}
	for _, line := range slices.Concat(stdout, stderr) {
		printed[line]++
	}
	after := func(stream []string, cut bool) (lines []string) {
		if cut {
			lines = []string{unknownSkip}
		}
		for _, line := range stream {
			if f.shown[line] == 0 {
				lines = append(lines, line)
			} else if f.shown[line]--; printed[line] == 1 { // the reports got this far, so what is before it was skipped
				lines = nil
			}
		}
		return lines
	}
	return slices.Concat(after(stdout, stdoutCut), after(stderr, stderrCut))
}

func endLine(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

// linesAfterCut returns the whole lines in a text's last bytes. cut is set if there was more before them.
func linesAfterCut(text string, limit int) (lines []string, cut bool) {
	text, cut = strings.CutPrefix(text, wire.CutNotice)
	lines, cut = wholeLines(text[max(0, len(text)-limit):]), cut || len(text) > limit
	if cut && len(lines) > 0 {
		lines = lines[1:] // it has lost its start
	}
	return lines, cut
}
