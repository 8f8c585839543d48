package terminal

import (
	"io"
	"regexp"
	"unicode/utf8"
)

// maxHeldBytes is the longest escape sequence that a Writer waits for the end of.
const maxHeldBytes = 256

// unfinished matches an end of text that Printable would treat otherwise if it saw what follows.
var unfinished = regexp.MustCompile(`(\r|\x1b(\[[0-9;?]*|\][^\x07\x1b\n]*\x1b?|\()?)$`)

// Writer is Printable for text that comes in pieces. Where those are cut changes only how tidy the text is, never how safe.
type Writer struct {
	to   io.Writer
	held []byte
}

// NewWriter returns a Writer that must be closed.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to} }

func (w *Writer) Write(data []byte) (int, error) {
	text := append(w.held, data...)
	ready := readyBytes(text)
	printable := Printable(string(text[:ready]))
	w.held = append(text[:0], text[ready:]...)
	_, err := io.WriteString(w.to, printable)
	return len(data), err
}

// Close writes what was held back.
func (w *Writer) Close() error {
	if len(w.held) == 0 {
		return nil
	}
	_, err := io.WriteString(w.to, Printable(string(w.held)))
	w.held = nil
	return err
}

// readyBytes leaves out half of a character, of a line end or of an escape sequence.
func readyBytes(text []byte) int {
	end := max(0, len(text)-maxHeldBytes)
	if found := unfinished.FindIndex(text[end:]); found != nil {
		return end + found[0]
	}
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}
