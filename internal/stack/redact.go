package stack

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
)

// withheld stands for a reason that may quote a hidden value which is not at hand, and so cannot be masked.
const withheld = "not shown, as it may quote a hidden parameter; `openstack stack show` or `openstack stack event list` gives it"

var (
	// plainReason matches the reasons in which Heat quotes nothing.
	plainReason = regexp.MustCompile(`^(Timed out|[A-Z]+ aborted|Stack [A-Z]+ cancelled)$`)
	// quotation passes over an apostrophe within a word.
	quotation = regexp.MustCompile(`\B("[^"]*"?|'[^']*'?)`)
)

// redactor masks hidden values, which Heat quotes in its errors and events. Its zero value masks nothing.
type redactor struct {
	// values holds the hidden values that it knows, as decoded JSON.
	values []any
	// parameters names those whose values it knows.
	parameters []string
	// incomplete says that the stack has hidden values that are not among values, and so cannot be masked.
	incomplete bool
	// public is the configuration as JSON. What a refusal quotes from there is either no secret, or among the values.
	public string
}

// newRedactor takes content from parseSpec, which holds no mask in place of a value.
func newRedactor(want content, secrets map[string]any) redactor {
	given, values, defaults := want.natural(secrets), want.hidden(want.values), want.hidden(want.defaults)
	return redactor{values: []any{secrets, given, values, defaults}, parameters: names(given, values, defaults)}
}

// forStack returns the redactor for a stack that holds the named hidden values.
func (r redactor) forStack(hidden []string) redactor {
	r.incomplete = slices.ContainsFunc(hidden, func(name string) bool { return !slices.Contains(r.parameters, name) })
	return r
}

// redactor knows the hidden values that state holds.
func (r Record) redactor() redactor {
	known, _ := parseSpec(Spec{Definition: r.Definition}) // what cannot be read gives no value
	return newRedactor(known, nil).forStack(slices.Concat(r.Hidden, r.Secrets, r.Unseen))
}

// redactorFor is for an update, whose errors may quote the old values as well as the new.
func (r Record) redactorFor(want content, secrets map[string]any) redactor {
	old, both := r.redactor(), newRedactor(want, secrets)
	both.values, both.parameters = append(both.values, old.values...), append(both.parameters, old.parameters...)
	both.public = string(jsonvalue.Canonical([]any{want.Template, want.Files, want.Registry, want.values, want.defaults}))
	return both.forStack(slices.Concat(r.Hidden, r.Secrets, r.Unseen))
}

func (r redactor) text(text string) string {
	return redact.Quoted(r.values, mask, openstack.CutSuffix).Text(text)
}

// reason masks Heat's reason for a failure, or withholds it, as a resource can put a value anywhere in one.
func (r redactor) reason(text string) string {
	if r.incomplete && text != "" && !plainReason.MatchString(text) {
		return withheld
	}
	return r.text(text)
}

// refusal masks Heat's answer to a request. Unlike a reason it can be had nowhere else, so it is not withheld whole:
// it ends before the first quotation that is not from the configuration.
func (r redactor) refusal(text string) string {
	text = r.text(text)
	if !r.incomplete {
		return text
	}
	for _, at := range quotation.FindAllStringSubmatchIndex(text, -1) {
		quoted := text[at[2]:at[3]]
		inner, isClosed := strings.CutSuffix(quoted[1:], quoted[:1])
		if !isClosed || inner != mask && !r.isPublic(inner) {
			return text[:at[2]] + mask + " (the rest is not shown, as it may quote a hidden parameter)"
		}
	}
	return text
}

// isPublic reports whether text is a whole key or value of the configuration, or of a file of it that is JSON.
func (r redactor) isPublic(text string) bool {
	return strings.Contains(r.public, `"`+text+`"`) || strings.Contains(r.public, `\"`+text+`\"`)
}

// err masks an error's text, and keeps its causes.
func (r redactor) err(err error) error {
	if err == nil {
		return nil
	}
	if _, isHeats := errors.AsType[*openstack.APIError](err); isHeats {
		return &openstack.RewordedError{Text: r.refusal(err.Error()), Err: err}
	}
	return &openstack.RewordedError{Text: r.text(err.Error()), Err: err}
}
