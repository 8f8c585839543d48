package hookspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const maxProblems = 10

// reading collects what is wrong with one config, so that the user sees it all at once.
type reading struct {
	// planning is set at plan time, when a get_input may stand for any value.
	planning bool
	problems []error
	// attributeInputs names the inputs that stand in the attributes of Puppet components.
	attributeInputs []string
}

func (r *reading) err() error { return errors.Join(r.problems...) }

func (r *reading) root(path string, raw json.RawMessage) field {
	value, err := jsonvalue.Decode(raw)
	f := field{r, path, value}
	if err != nil {
		f.refuse("is not JSON")
	}
	return f
}

func (r *reading) options(config wire.Config) field {
	options := map[string]any{}
	for name, raw := range config.Options {
		options[name] = r.root("options."+name, raw).value
	}
	return field{r, "options", options}
}

// field is a place in a config. Its methods note a problem and return a zero value when the value has the wrong shape.
// Null means absent. Messages name places and keys, never values, which may be secret.
type field struct {
	reading *reading
	path    string
	value   any
}

func (f field) refuse(format string, args ...any) {
	if len(f.reading.problems) < maxProblems {
		f.reading.problems = append(f.reading.problems, fmt.Errorf("%s %s", f.path, fmt.Sprintf(format, args...)))
	}
}

func (f field) mustBe(what string) {
	f.refuse("must be %s, not %s", what, jsonvalue.Kind(f.value))
}

// fromInput reports whether the value will come from an input.
func (f field) fromInput() bool {
	_, isReference := inputNamedBy(f.value)
	return f.reading.planning && isReference
}

func (f field) given() bool { return f.value != nil }

func (f field) known() bool { return f.given() && !f.fromInput() }

func (f field) required() field {
	if !f.given() {
		f.refuse("is required")
	}
	return f
}

func (f field) get(key string) field {
	object, _ := f.value.(map[string]any)
	return field{f.reading, f.path + "." + key, object[key]}
}

// keys returns an object's keys in order, and whether there is an object to read.
func (f field) keys() ([]string, bool) {
	if !f.known() {
		return nil, false
	}
	object, ok := f.value.(map[string]any)
	if !ok {
		f.mustBe("an object")
	}
	return slices.Sorted(maps.Keys(object)), ok
}

// isObjectOf reports whether there is an object to read that has only the known keys.
func (f field) isObjectOf(known ...string) bool {
	keys, ok := f.keys()
	for _, key := range keys {
		if !slices.Contains(known, key) {
			f.refuse("has an unknown key %q; %s", key, suggest.Hint(key, known))
			ok = false
		}
	}
	return ok
}

// oneOf returns the only one of the keys that is given.
func (f field) oneOf(keys ...string) string {
	given := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !f.get(key).given() })
	if len(given) != 1 {
		f.refuse("must have exactly one of: %s", strings.Join(keys, ", "))
		return ""
	}
	return given[0]
}

func (f field) items() []field {
	list, ok := f.value.([]any)
	if !ok && f.known() {
		f.mustBe("a list")
	}
	items := make([]field, len(list))
	for i, item := range list {
		items[i] = field{f.reading, fmt.Sprintf("%s[%d]", f.path, i), item}
	}
	return items
}

// oneOrMore reads a list, or a string as a list of one.
func (f field) oneOrMore() []field {
	if _, isText := f.value.(string); isText {
		return []field{f}
	}
	return f.items()
}

func (f field) text() string {
	text, ok := f.value.(string)
	if !ok && f.known() {
		f.mustBe("text")
	}
	return text
}

func (f field) matching(pattern *regexp.Regexp, what string) string {
	if text, isText := f.value.(string); isText && !pattern.MatchString(text) {
		f.refuse("must be %s", what)
	}
	return f.text()
}

// falsy reports whether Python, and so Heat's own hooks, would take the value for false.
func (f field) falsy() bool {
	return slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(jsonvalue.Canonical(f.value)))
}

// flag reads an option as Heat's hooks do, where any value is true or false. The text "false" is false too,
// as Terraform turns a bool into text in a map that also holds text.
func (f field) flag(absent bool) bool {
	if !f.known() {
		return absent
	}
	text, _ := f.value.(string)
	return !f.falsy() && !strings.EqualFold(text, "false")
}

// joined reads an option that is text, or a list of texts to be joined with the separator.
func (f field) joined(separator string) string {
	if f.falsy() {
		return ""
	}
	var texts []string
	for _, item := range f.oneOrMore() {
		texts = append(texts, item.required().text())
	}
	return strings.Join(texts, separator)
}
