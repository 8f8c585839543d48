// Package charset turns the bytes of a user's file into text.
package charset

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark that Windows editors put before a text, in UTF-8.
const BOM = "\ufeff"

// Decode drops a byte order mark, and converts UTF-16 that has one, as Windows PowerShell writes it.
// All other bytes stay as they are, so the result need not be valid UTF-8.
func Decode[T string | []byte](data T) T {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // damaged UTF-16 gives U+FFFD, not an error
	return T(text)
}

// HasBOM reports whether data starts with a byte order mark. It is for text that is passed on unchanged, to a reader that knows none.
func HasBOM[T string | []byte](data T) bool {
	head := string(data[:min(len(data), len(BOM))])
	return Decode(head) != head
}

// Clean returns a program's text as a Unix editor saves it: with no byte order mark, and with LF line ends.
// The first line that is not blank tells how the file ends its lines; in a Unix file, every CR is data and stays.
// Stored digests and rendered bundles hold the result, so it must never change.
func Clean(text string) string {
	text = strings.TrimLeft(Decode(text), BOM) // some tools add a BOM to a file that has one
	if !strings.Contains(text, "\n") && (strings.HasSuffix(text, "\r") || strings.HasPrefix(text, "#")) {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	_, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\r\n"), "\n")
	if top := text[:len(text)-len(rest)]; !strings.Contains(top, "\r\n") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r") // a file that was converted twice has two
	}
	return strings.Join(lines, "\n")
}
