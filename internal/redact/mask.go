// Package redact hides secret values in text and finds them in outputs, in the spellings that programs commonly print them in.
package redact

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// Cover stands in for each stretch of hidden text.
	Cover = "***"
	// shortestAtEnd is the length from which the start of a secret is hidden at the end of a stream. A program that
	// hangs or is killed may have written only part of its buffer.
	shortestAtEnd = 8
)

// Mask hides a set of secrets in a text or a stream. The zero Mask hides nothing.
type Mask struct {
	patterns [][]byte
	known    map[string]bool
}

// AddLiteral hides one spelling of a value.
func (m *Mask) AddLiteral(text string) {
	m.addPattern(text)
	shown := withoutSequences(text)
	if len(shown) >= shortestPart {
		m.addPattern(shown)
	}
}

// AddAll hides what another Mask does.
func (m *Mask) AddAll(other Mask) {
	for _, pattern := range other.patterns {
		m.addPattern(string(pattern))
	}
}

func (m *Mask) addPattern(text string) {
	if text == "" || m.known[text] {
		return
	}
	if m.known == nil {
		m.known = map[string]bool{}
	}
	m.known[text] = true
	m.patterns = append(m.patterns, []byte(text))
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

// Text returns a whole text, such as a line or a message, with the secrets hidden.
func (m *Mask) Text(text string) string {
	var out strings.Builder
	writer := m.Writer(&out)
	_, _ = writer.Write([]byte(text)) // a Builder cannot fail
	_ = writer.finish(false)
	return out.String()
}
