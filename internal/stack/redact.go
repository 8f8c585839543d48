package stack

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// shortestBare is the length from which a secret is masked wherever it stands. A shorter one is masked between
	// quotes only, since masking every "1" would both ruin a message and give the value away.
	shortestBare = 4
	// shortestStart is the length from which the start of a secret is masked too. Python shortens what it quotes.
	shortestStart = 32
)

// redactor masks hidden values, which Heat quotes in its errors and events. Its zero value masks nothing.
type redactor struct {
	spellings []string
	// parameters names those whose values it knows.
	parameters []string
}

// newRedactor takes content from parseSpec, which holds no mask in place of a value.
func newRedactor(want content, secrets map[string]any) redactor {
	given, values, defaults := want.natural(secrets), want.hidden(want.values), want.hidden(want.defaults)
	r := redactor{parameters: names(given, values, defaults)}
	r.add([]any{secrets, given, values, defaults})
	return r
}

// redactor knows the hidden values that state holds.
func (r Record) redactor() redactor {
	known, _ := parseSpec(Spec{Definition: r.Definition}) // what cannot be read gives no value
	return newRedactor(known, nil)
}

func (r *redactor) add(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			r.add(field)
		}
	case []any:
		for _, item := range value {
			r.add(item)
		}
	case json.Number:
		r.add(string(value))
	case string:
		if len(value) >= shortestBare {
			escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(value)
			r.spellings = append(r.spellings, value, escaped, strings.ReplaceAll(escaped, `"`, `\"`), strings.ReplaceAll(escaped, `'`, `\'`))
		} else if value != "" {
			r.spellings = append(r.spellings, `"`+value+`"`, `'`+value+`'`)
		}
	}
}

// covers reports whether every hidden value of a stack can be masked.
func (r redactor) covers(have content) bool {
	return !slices.ContainsFunc(names(have.hidden(have.values), have.hidden(have.defaults)), func(name string) bool {
		return !slices.Contains(r.parameters, name)
	})
}

func (r redactor) text(text string) string {
	var masked strings.Builder
	for piece := range strings.SplitAfterSeq(text, openstack.CutMark) {
		piece, isCut := strings.CutSuffix(piece, openstack.CutMark)
		for piece != "" {
			if length := r.secretAtStart(piece, isCut); length > 0 {
				masked.WriteString(mask)
				piece = piece[length:]
			} else {
				masked.WriteByte(piece[0])
				piece = piece[1:]
			}
		}
		if isCut {
			masked.WriteString(openstack.CutMark)
		}
	}
	return masked.String()
}

// secretAtStart returns the length of the longest secret, or first part of one, that text begins with.
func (r redactor) secretAtStart(text string, isCut bool) (longest int) {
	for _, spelling := range r.spellings {
		shared := 0
		for shared < min(len(text), len(spelling)) && text[shared] == spelling[shared] {
			shared++
		}
		if shared == len(spelling) || shared >= shortestStart || isCut && shared == len(text) {
			longest = max(longest, shared)
		}
	}
	return longest
}

// err masks an error's text, and keeps its causes.
func (r redactor) err(err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{r.text(err.Error()), err}
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
