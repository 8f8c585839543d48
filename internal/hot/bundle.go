package hot

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// Bundle is a template with its files and its resource_registry: the parts of a stack that refer to each other.
type Bundle struct {
	Template Template
	Registry map[string]any
	Files    map[string]string
	nested   map[string]map[string]any // the files that are templates
}

// NewBundle parses the files that are templates.
func NewBundle(template Template, registry map[string]any, files map[string]string) Bundle {
	bundle := Bundle{Template: template, Registry: registry, Files: files, nested: map[string]map[string]any{}}
	for name, text := range files {
		if root := asTemplate(text); root != nil {
			bundle.nested[name] = root.Value().(map[string]any)
		}
	}
	return bundle
}

// Parameters returns what any of the templates declares. The top template has the last word; among the others, a
// parameter is hidden if one of them hides it, and has no type if they disagree.
func (b Bundle) Parameters() map[string]Parameter {
	all := map[string]Parameter{}
	for _, template := range b.nested {
		for name, parameter := range Template(template).Parameters() {
			earlier, seen := all[name]
			if seen && earlier.Type != parameter.Type {
				parameter.Type = ""
			}
			all[name] = Parameter{Type: parameter.Type, Hidden: parameter.Hidden || earlier.Hidden}
		}
	}
	maps.Copy(all, b.Template.Parameters())
	return all
}

// UsedFiles returns the files that the template and the registry lead to. Heat holds others too: it keeps environment
// files, and a PATCH removes none. If some get_file computes its argument, any file may be in use
// but an environment, which may hold passwords.
func (b Bundle) UsedFiles() map[string]string {
	used, computed := b.referenced()
	for name, text := range b.Files {
		if computed && !isEnvironmentFile(name, text) {
			used[name] = text
		}
	}
	return used
}

// isEnvironmentFile recognises the files in which the OpenStack CLI sends parameter values: JSON, under a URL.
func isEnvironmentFile(name, text string) bool {
	if !urlScheme.MatchString(name) || !json.Valid([]byte(text)) {
		return false
	}
	environment, err := ParseEnvironment(text)
	return err == nil && len(environment.Parameters)+len(environment.ParameterDefaults) > 0
}

func (b Bundle) referenced() (used map[string]string, computed bool) {
	used = map[string]string{}
	var walk func(value any, refers func(key, value string) bool)
	walk = func(value any, refers func(key, value string) bool) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item, refers)
			}
		case map[string]any:
			for key, field := range value {
				name, isText := field.(string)
				text, exists := b.Files[name]
				if _, seen := used[name]; isText && exists && !seen && refers(key, name) {
					used[name] = text
					walk(b.nested[name], isReference)
				}
				computed = computed || key == "get_file" && !isText
				walk(field, refers)
			}
		}
	}
	walk(map[string]any(b.Template), isReference)
	walk(b.Registry, isRegistryReference)
	return used, computed
}

// SatisfiedBy tells whether a stack that holds other needs no update to become b. References are compared by the
// content that they lead to, so the OpenStack CLI's absolute URLs equal relative names.
func (b Bundle) SatisfiedBy(other Bundle) bool {
	c := comparison{want: b, have: other, seen: map[[2]string]bool{}}
	if !c.same(map[string]any(b.Template), map[string]any(other.Template), isReference) ||
		!c.same(b.Registry, other.Registry, isRegistryReference) {
		return false
	}
	used, _ := b.referenced()
	for name := range b.Files {
		if _, compared := used[name]; !compared && !c.sameFile(name, name) {
			return false
		}
	}
	return true
}

type comparison struct {
	want, have Bundle
	seen       map[[2]string]bool // any difference ends the comparison, so a pair that comes again counts as equal
}

func (c comparison) same(want, have any, refers func(key, value string) bool) bool {
	switch want := want.(type) {
	case []any:
		have, ok := have.([]any)
		return ok && slices.EqualFunc(want, have, func(a, b any) bool { return c.same(a, b, refers) })
	case map[string]any:
		have, ok := have.(map[string]any)
		if !ok || len(want) != len(have) {
			return false
		}
		for key, field := range want {
			other, exists := have[key]
			name, isText := field.(string)
			otherName, otherIsText := other.(string)
			if isText && otherIsText && refers(key, name) && refers(key, otherName) {
				if !c.sameFile(name, otherName) {
					return false
				}
			} else if !exists || !c.same(field, other, refers) {
				return false
			}
		}
		return true
	case string:
		return have == any(want)
	}
	return jsonvalue.Equal(want, have)
}

func (c comparison) sameFile(wantName, haveName string) bool {
	want, given := c.want.Files[wantName]
	have, held := c.have.Files[haveName]
	pair := [2]string{wantName, haveName}
	switch {
	case !given: // Heat fetches it, or keeps the copy that it has
		return wantName == haveName
	case !held:
		return false
	case c.seen[pair]:
		return true
	case c.want.nested[wantName] == nil || c.have.nested[haveName] == nil:
		return want == have
	}
	c.seen[pair] = true
	return c.same(c.want.nested[wantName], c.have.nested[haveName], isReference)
}

// SameFile compares two texts by content if both are templates, and else byte for byte.
func SameFile(a, b string) bool {
	if a == b {
		return true
	}
	left, right := asTemplate(a), asTemplate(b)
	return left != nil && right != nil && jsonvalue.Equal(left.Value(), right.Value())
}
