package stack

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// shortestBare is the length from which a secret is masked wherever it stands. A shorter one is masked between
// quotes only, since masking every "1" would both ruin a message and give the value away.
const shortestBare = 4

// redactor masks hidden values, which Heat quotes in its errors and events. Its zero value masks nothing.
type redactor struct{ spellings []string }

func newRedactor(want content, secrets map[string]any) redactor {
	var r redactor
	r.add([]any{secrets, want.natural(secrets), want.hidden(want.values), want.hidden(want.defaults)})
	slices.SortFunc(r.spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return r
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

func (r redactor) text(text string) string {
	for _, spelling := range r.spellings {
		text = strings.ReplaceAll(text, spelling, mask)
	}
	return text
}

// err masks Heat's message in place.
func (r redactor) err(err error) error {
	if api, ok := errors.AsType[*openstack.APIError](err); ok {
		api.Message = r.text(api.Message)
	}
	return err
}

func (r *Result) redactOutputErrors(redact redactor) {
	for i, output := range r.Outputs {
		r.Outputs[i].Error = redact.text(output.Error)
	}
}
