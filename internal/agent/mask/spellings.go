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
	m.addSpellings(text)
	tree, _ := jsonvalue.Decode(value) // text that is not JSON has no leaves
	if _, isText := tree.(string); !isText && tree != nil {
		m.AddLiteral(string(marshal(tree)))
		m.addLeaves(tree)
	}
}

func (m *Mask) addLeaves(node any) {
	switch node := node.(type) {
	case string:
		m.addSpellings(node)
	case json.Number:
		m.addPart(node.String())
	case []any:
		for _, item := range node {
			m.addLeaves(item)
		}
	case map[string]any:
		for _, item := range node {
			m.addLeaves(item)
		}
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
	forHTML, _ := json.Marshal(text) // a string always encodes
	plain := string(wire.Quote(text))
	for _, quoted := range []string{plain, string(forHTML), asciiOnly(plain)} {
		m.addPart(quoted[1 : len(quoted)-1])
	}
	m.addPart(text)
	m.addPart(url.QueryEscape(text))
	m.addPart(strings.ReplaceAll(url.QueryEscape(text), "+", "%20"))
	m.addPart(strings.ReplaceAll(text, "'", `'\''`)) // as `set -x` prints it
	m.addBase64(text)
}

func (m *Mask) addBase64(text string) {
	// On its own, with or without echo's newline, and wrapped as base64 and openssl do it.
	for _, whole := range []string{text, text + "\n"} {
		encoded := []byte(base64.StdEncoding.EncodeToString([]byte(whole)))
		for _, width := range []int{len(encoded), 76, 64} {
			for line := range slices.Chunk(encoded, width) {
				m.addPart(string(line))
			}
		}
	}
	// Inside a longer text, such as "user:password": the characters that depend on the secret alone, at each alignment.
	for offset := range 3 {
		shifted := append(make([]byte, offset), text...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			m.addPart(encoding.EncodeToString(shifted)[(offset*8+5)/6 : len(shifted)*8/6])
		}
	}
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
