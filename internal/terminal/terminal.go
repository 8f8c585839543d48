// Package terminal prepares text for Terraform's output.
package terminal

import (
	"regexp"
	"strings"
	"unicode"
)

var escapeSequence = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Printable keeps a machine's output from steering the user's terminal.
func Printable(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(escapeSequence.ReplaceAllString(strings.ToValidUTF8(text, ""), ""))
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Indent keeps Terraform from wrapping the lines.
func Indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
