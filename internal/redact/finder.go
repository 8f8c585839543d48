package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// shortestFoundPart is the length from which a part of a secret gives it away. A value may well share a shorter
// one with it, such as "admin" or 5432.
const shortestFoundPart = 8

// pemBoilerplate is the lines that say what kind of thing a PEM file holds.
var pemBoilerplate = regexp.MustCompile(`^(-----(BEGIN|END) [A-Z0-9 ]+-----|Proc-Type: 4,ENCRYPTED)$`)

// Finder tells whether a value gives one secret away.
type Finder struct {
	// byStart has the patterns by their first bytes, so that a long secret and a long value take one pass.
	byStart map[string][]string
}

// NewFinder looks for the whole secret at any length, and for its parts from shortestFoundPart bytes up:
// the values in a list or map, and the lines of a text. Each counts in all the spellings that a Mask hides.
func NewFinder(secret json.RawMessage) Finder {
	var patterns []string
	add := func(text string) {
		patterns = append(patterns, escapings(text)...)
		shown := withoutSequences(text)
		if len(shown) >= shortestFoundPart {
			patterns = append(patterns, shown)
		}
		patterns = append(patterns, inBase64(text), inBase64(text+"\n"))
		for _, fragment := range withinBase64(text) {
			if len(fragment) >= shortestFoundPart { // a shorter one turns up by chance
				patterns = append(patterns, fragment)
			}
		}
	}
	whole := wire.Text(secret)
	if strings.TrimSpace(whole) == "" || whole == "{}" || whole == "[]" {
		return Finder{}
	}
	add(whole)
	add(strings.TrimSpace(whole))
	add(canonical(whole))
	for _, value := range leaves(secret) {
		for _, part := range append(strings.Split(value, "\n"), value) {
			part = strings.TrimSpace(part)
			if len(part) >= shortestFoundPart && !pemBoilerplate.MatchString(part) {
				add(part)
			}
		}
	}
	slices.Sort(patterns)
	finder := Finder{map[string][]string{}}
	for _, pattern := range slices.Compact(patterns) {
		start := pattern[:min(len(pattern), shortestFoundPart)]
		finder.byStart[start] = append(finder.byStart[start], pattern)
	}
	return finder
}

// FoundIn reports whether the secret is in the value's text or, where that is JSON, in any value within it.
// Terminal sequences inside the secret do not hide it.
func (f Finder) FoundIn(value json.RawMessage) bool {
	whole := wire.Text(value)
	texts := append(leaves(value), whole, canonical(whole))
	for _, text := range texts {
		shown := withoutSequences(text)
		texts = append(texts, unwrap.Replace(text), shown, unwrap.Replace(shown))
	}
	slices.Sort(texts)
	return len(f.byStart) > 0 && slices.ContainsFunc(slices.Compact(texts), f.foundInText)
}

func (f Finder) foundInText(text string) bool {
	for ; text != ""; text = text[1:] {
		for length := 1; length <= min(len(text), shortestFoundPart); length++ {
			for _, pattern := range f.byStart[text[:length]] {
				if strings.HasPrefix(text, pattern) {
					return true
				}
			}
		}
	}
	return false
}

// unwrap joins the lines of wrapped base64, whatever their width.
var unwrap = strings.NewReplacer("\r", "", "\n", "")
