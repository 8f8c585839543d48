// Package charset turns the bytes of a user's file into text.
package charset

import (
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
