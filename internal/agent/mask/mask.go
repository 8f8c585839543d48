// Package mask hides secret values in text, in the spellings that programs commonly print them in.
package mask

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// Cover stands in for each stretch of hidden text.
const Cover = "***"

// Mask is a set of secrets. The zero Mask hides nothing.
type Mask struct {
	patterns [][]byte
	known    map[string]bool
}

// Text returns text with the secrets hidden.
func (m *Mask) Text(text string) string {
	var out strings.Builder
	writer := m.Writer(&out)
	_, _ = writer.Write([]byte(text)) // a Builder cannot fail
	_ = writer.Close()
	return out.String()
}

// JSON hides the secrets in a JSON value and keeps it valid. A value without any is returned as it is.
func (m *Mask) JSON(value json.RawMessage) json.RawMessage {
	tree, err := jsonvalue.Decode(value)
	if err != nil {
		return marshal(m.Text(string(value)))
	}
	changed := false
	hide := func(text string) string {
		hidden := m.Text(text)
		changed = changed || hidden != text
		return hidden
	}
	var walk func(node any) any
	walk = func(node any) any {
		if text, isText := node.(string); isText {
			return hide(text)
		}
		if whole := string(marshal(node)); m.known[whole] {
			return hide(whole)
		}
		switch node := node.(type) {
		case json.Number:
			if hidden := hide(node.String()); hidden != node.String() {
				return hidden
			}
		case []any:
			for i, item := range node {
				node[i] = walk(item)
			}
		case map[string]any:
			hidden := make(map[string]any, len(node))
			for key, item := range node {
				hidden[hide(key)] = walk(item)
			}
			return hidden
		}
		return node
	}
	if tree = walk(tree); changed {
		return marshal(tree)
	}
	return value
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
		w.mark(pattern)
		safe = min(safe, partialStart(w.held, pattern))
	}
	return len(data), w.release(safe)
}

// Close writes what was held back.
func (w *Writer) Close() error { return w.release(len(w.held)) }

// mark finds overlapping matches too, so that hiding one secret never leaves part of another.
func (w *Writer) mark(pattern []byte) {
	for from, marked := 0, 0; ; from++ {
		found := bytes.Index(w.held[from:], pattern)
		if found < 0 {
			return
		}
		from += found
		for marked = max(marked, from); marked < from+len(pattern); marked++ {
			w.secret[marked] = 1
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
