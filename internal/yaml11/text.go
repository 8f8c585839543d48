package yaml11

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

// ToUTF8 returns a file's text, or names the first line that is not text.
func ToUTF8(data []byte) ([]byte, *Error) {
	text := charset.Decode(data)
	cutShort := !utf8.Valid(data) && bytes.HasSuffix(text, []byte("\ufffd")) // UTF-16 that ends in half a character
	number, rest := 0, len(text)
	for line := range bytes.Lines(text) {
		number, rest = number+1, rest-len(line)
		// A NUL is a sign of UTF-32, or of UTF-16 without a BOM.
		if !utf8.Valid(line) || bytes.Contains(line, []byte{0}) || cutShort && rest == 0 {
			return nil, &Error{Line: number, Problem: "the text is not UTF-8; save the file as UTF-8"}
		}
	}
	return bytes.TrimLeft(text, charset.BOM), nil // some tools add a BOM to a file that has one
}

// Explain words a fault that Parse found in the text.
func (e *Error) Explain(text []byte) string {
	lines := bytes.SplitAfterN(text, []byte("\n"), e.Line+1)
	return "not valid YAML: " + e.Problem + UnseenCause(slices.Concat(lines[max(0, e.Line-2):e.Line]...))
}

var leadingTab = regexp.MustCompile(`(?m)^ *\t`)

// UnseenCause names what an editor does not show, or a paste brought along, at or just before a fault.
func UnseenCause(lines []byte) string {
	switch {
	case leadingTab.Match(lines):
		return "; indent with spaces, not tabs"
	case bytes.ContainsRune(lines, '\u00a0'):
		return "; there is a no-break space on this line or the one before"
	case bytes.Contains(lines, []byte("```")):
		return "; remove the Markdown fence"
	}
	return ""
}
