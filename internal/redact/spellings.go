package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// shortestPart keeps a line such as "}" in a secret from garbling all output.
const shortestPart = 4

// escapings returns text as it is, and as it stands in JSON, in a URL and in what `set -x` prints.
func escapings(text string) []string {
	forURL := url.QueryEscape(text)
	spellings := []string{text, forURL, strings.ReplaceAll(forURL, "+", "%20"), inShellQuotes(text)}
	forHTML, _ := json.Marshal(text) // a string always encodes
	plain := string(wire.Quote(text))
	for _, quoted := range []string{plain, string(forHTML), asciiOnly(plain)} {
		spellings = append(spellings, unquoted(quoted))
	}
	return spellings
}

func inShellQuotes(text string) string { return strings.ReplaceAll(text, "'", `'\''`) }

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

var pythonEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// inPythonMessages returns text as it is, and as repr escapes it. A short text counts only between quotes, since
// hiding every "1" would both ruin a message and give the value away.
func inPythonMessages(text string) []string {
	switch {
	case text == "":
		return nil
	case len(text) < shortestPart:
		return []string{`"` + text + `"`, `'` + text + `'`}
	}
	escaped := pythonEscapes.Replace(text)
	return []string{text, escaped, strings.ReplaceAll(escaped, `"`, `\"`), strings.ReplaceAll(escaped, `'`, `\'`)}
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
