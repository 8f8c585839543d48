// Package redact hides secret values in text and finds them in outputs, in the spellings that programs commonly print them in.
package redact

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Cover stands in for each stretch of hidden text.
const Cover = "***"

// Mask hides a set of secrets in a text or a stream. The zero Mask hides nothing.
type Mask struct {
	patterns [][]byte
	known    map[string]bool
}

// AddLiteral hides one spelling of a value.
func (m *Mask) AddLiteral(text string) {
	if text == "" || m.known[text] {
		return
	}
	if m.known == nil {
		m.known = map[string]bool{}
	}
	m.known[text], m.patterns = true, append(m.patterns, []byte(text))
}

// Add hides a value, each of its lines and, for a list or map, each of its leaves: plain, escaped and in base64.
func (m *Mask) Add(value json.RawMessage) {
	text := wire.Text(value)
	m.AddLiteral(text)
	m.AddLiteral(strings.TrimSpace(text))
	m.AddLiteral(canonical(text))
	for _, part := range append(leaves(value), text) {
		m.addSpellings(part)
	}
}

func (m *Mask) addPart(text string) {
	if len(text) >= shortestPart {
		m.AddLiteral(text)
	}
}

func (m *Mask) addSpellings(text string) {
	if text == "" {
		return
	}
	for line := range strings.Lines(text) {
		m.addPart(strings.TrimSpace(line))
	}
	for _, spelling := range slices.Concat(escapings(text), withinBase64(text)) {
		m.addPart(spelling)
	}
	// On its own, with or without echo's newline, and wrapped as base64 and openssl do it.
	for _, encoded := range []string{inBase64(text), inBase64(text + "\n")} {
		for _, width := range []int{len(encoded), 76, 64} {
			for line := range slices.Chunk([]byte(encoded), width) {
				m.addPart(string(line))
			}
		}
	}
}

// Text returns text with the secrets hidden.
func (m *Mask) Text(text string) string {
	var out strings.Builder
	writer := m.Writer(&out)
	_, _ = writer.Write([]byte(text)) // a Builder cannot fail
	_ = writer.Close()
	return out.String()
}

// Writer hides secrets in a stream, also those that are split across writes.
type Writer struct {
	patterns [][]byte
	out      io.Writer
	// held is the end of the stream, which could be the start of a secret.
	held []byte
	// secret is 1 for each byte of held that is known to be part of one, and 0 for the rest.
	secret []byte
	// covering is set while the last thing written is a Cover.
	covering bool
}

// Writer returns a filter in front of out. Close it to write what it holds back.
func (m *Mask) Writer(out io.Writer) *Writer {
	return &Writer{patterns: m.patterns, out: out}
}

func (w *Writer) Write(data []byte) (int, error) {
	w.held = append(w.held, data...)
	w.secret = append(w.secret, make([]byte, len(data))...)
	safe := len(w.held)
	for _, pattern := range w.patterns {
		w.findAll(pattern)
		safe = min(safe, partialStart(w.held, pattern))
	}
	return len(data), w.release(safe)
}

// Close writes what was held back.
func (w *Writer) Close() error { return w.release(len(w.held)) }

// findAll notes the bytes of each match in w.secret. It finds overlapping matches too,
// so that hiding one secret never leaves part of another.
func (w *Writer) findAll(pattern []byte) {
	for from, noted := 0, 0; ; from++ {
		found := bytes.Index(w.held[from:], pattern)
		if found < 0 {
			return
		}
		from += found
		for noted = max(noted, from); noted < from+len(pattern); noted++ {
			w.secret[noted] = 1
		}
	}
}

// partialStart returns where the longest end of text that begins pattern starts, or the length of text.
func partialStart(text, pattern []byte) int {
	for from := max(0, len(text)-len(pattern)+1); ; from++ {
		found := bytes.IndexByte(text[from:], pattern[0])
		if found < 0 {
			return len(text)
		}
		if from += found; bytes.HasPrefix(pattern, text[from:]) {
			return from
		}
	}
}

func (w *Writer) release(count int) error {
	var err error
	for start, end := 0, 0; start < count && err == nil; start = end {
		hidden := w.secret[start] == 1
		end = count
		if length := bytes.IndexByte(w.secret[start:count], 1-w.secret[start]); length >= 0 {
			end = start + length
		}
		if !hidden {
			_, err = w.out.Write(w.held[start:end])
		} else if !w.covering {
			_, err = io.WriteString(w.out, Cover)
		}
		w.covering = hidden
	}
	w.held, w.secret = append(w.held[:0], w.held[count:]...), append(w.secret[:0], w.secret[count:]...)
	return err
}
