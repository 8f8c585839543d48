package mask

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// shortestPart keeps a line such as "}" in a secret from garbling all output. A whole secret is hidden at any length.
const shortestPart = 4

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
	m.AddLiteral(respelt(text))
	for _, part := range append(leaves(value), text) {
		m.addSpellings(part)
	}
}

// leaves returns the texts and numbers in a value, also those in a text that is itself a JSON list or object.
func leaves(value json.RawMessage) (found []string) {
	var walk func(node any)
	walk = func(node any) {
		switch node := node.(type) {
		case string:
			found = append(found, node)
			inner, _ := structureIn(node)
			walk(inner)
		case json.Number:
			found = append(found, node.String())
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			for _, item := range node {
				walk(item)
			}
		}
	}
	tree, _ := jsonvalue.Decode(value) // what is not JSON has no leaves
	walk(tree)
	return found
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

// escapings returns text as it is, and as it stands in JSON, in a URL and in what `set -x` prints.
func escapings(text string) []string {
	forURL := url.QueryEscape(text)
	spellings := []string{text, forURL, strings.ReplaceAll(forURL, "+", "%20"), strings.ReplaceAll(text, "'", `'\''`)}
	forHTML, _ := json.Marshal(text) // a string always encodes
	plain := string(wire.Quote(text))
	for _, quoted := range []string{plain, string(forHTML), asciiOnly(plain)} {
		spellings = append(spellings, quoted[1:len(quoted)-1])
	}
	return spellings
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// withinBase64 is for text inside a longer one, such as "user:password". It returns the characters that depend on
// the text alone, at each alignment.
func withinBase64(text string) (fragments []string) {
	for offset := range 3 {
		shifted := append(make([]byte, offset), text...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			fragments = append(fragments, encoding.EncodeToString(shifted)[(offset*8+5)/6:len(shifted)*8/6])
		}
	}
	return fragments
}

// asciiOnly escapes JSON as Python does by default.
func asciiOnly(quoted string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(quoted)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

func marshal(tree any) json.RawMessage {
	encoded, _ := wire.Marshal(tree) // the tree came from JSON
	return encoded
}
