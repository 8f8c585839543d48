// Package terminal prepares text for the output of Terraform and of heatctl.
package terminal

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// escapeSequence matches those that set colours and move the cursor, set a title or link, and choose a character set.
var escapeSequence = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(B)`)

// Printable keeps a machine's output from steering the user's terminal.
func Printable(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(escapeSequence.ReplaceAllString(strings.ToValidUTF8(text, ""), ""))
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

// Line is Printable for one line. Of a progress bar, which draws itself again after each carriage return, it keeps the last state.
func Line(text string) string {
	states := strings.Split(Printable(text), "\n")
	for _, state := range slices.Backward(states) {
		if strings.TrimSpace(state) != "" {
			return state
		}
	}
	return ""
}

// Indent keeps Terraform from wrapping the lines.
func Indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
