package stack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// mask is what Heat shows in place of a hidden value.
const mask = "******"

// content is what a Definition means. Heat keeps one set of parameter values, wherever they were given.
type content struct {
	hot.Bundle
	template string                   // the top template's text
	own      map[string]hot.Parameter // declared by the top template
	declared map[string]hot.Parameter // declared by any template
	values   map[string]any
	defaults map[string]any
	sinks    []any
	tags     []string
}

func parse(definition Definition) (content, error) {
	template, err := hot.ParseTemplate(definition.Template)
	if err != nil {
		return content{}, fmt.Errorf("reading the template: %w", err)
	}
	environment, err := hot.ParseEnvironment(definition.Environment)
	if err != nil {
		return content{}, fmt.Errorf("reading the environment: %w", err)
	}
	bundle := hot.NewBundle(template, environment.ResourceRegistry, definition.Files)
	c := content{
		Bundle: bundle, template: definition.Template, own: template.Parameters(), declared: bundle.Parameters(),
		values: environment.Parameters, defaults: environment.ParameterDefaults, sinks: environment.EventSinks, tags: OwnTags(definition.Tags),
	}
	for name, value := range c.values {
		c.values[name] = c.own[name].Natural(value)
	}
	maps.Copy(c.values, c.natural(definition.Parameters))
	return c, nil
}

// parseSpec parses what the user asks for. It drops values that a secret overrides, and those that are only Heat's mask.
func parseSpec(spec Spec) (content, error) {
	c, err := parse(spec.Definition)
	isMask := func(name string, value any) bool { return c.declared[name].Hidden && holdsMask(value) }
	maps.DeleteFunc(c.defaults, isMask)
	maps.DeleteFunc(c.values, func(name string, value any) bool { return isMask(name, value) || spec.Secrets[name] != nil })
	return c, err
}

// parseFor is parseSpec for a stack that exists. The spec that it returns has the stack's own spelling of whatever
// differs in nothing else, so that this causes no update, and no update changes it.
func parseFor(spec Spec, have content, endings hot.Endings) (Spec, content, error) {
	want, err := parseSpec(spec)
	if err != nil {
		return spec, want, err
	}
	held := hot.Held{Bundle: have.Bundle, Text: have.template, Endings: endings}
	template, files := held.Keep(spec.Template, want.Bundle)
	if template == spec.Template && maps.Equal(files, spec.Files) {
		return spec, want, nil
	}
	spec.Template, spec.Files = template, files
	want, err = parseSpec(spec)
	return spec, want, err
}

func holdsMask(value any) bool {
	return jsonvalue.Equal(value, mask) || jsonvalue.Equal(value, []any{mask})
}

// natural converts values from Terraform, where null means absent and a bool that becomes text is "true", not Python's "True".
func (c content) natural(given map[string]any) map[string]any {
	values := map[string]any{}
	for name, value := range given {
		if parameter := c.own[name]; parameter.Type == hot.String || parameter.Type == hot.List {
			value = spellBools(value)
		}
		if value != nil {
			values[name] = c.own[name].Natural(value)
		}
	}
	return values
}

func spellBools(value any) any {
	switch value := value.(type) {
	case bool:
		return strconv.FormatBool(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = spellBools(item)
		}
		return items
	}
	return value
}

// hidden returns the values of hidden parameters.
func (c content) hidden(values map[string]any) map[string]any {
	return only(values, func(name string) bool { return c.declared[name].Hidden })
}

// hiddenNames names the hidden parameters that have a value or a default from the environment.
func (c content) hiddenNames() []string { return names(c.hidden(c.values), c.hidden(c.defaults)) }

func only(values map[string]any, keep func(name string) bool) map[string]any {
	kept := map[string]any{}
	for name, value := range values {
		if keep(name) {
			kept[name] = value
		}
	}
	return kept
}

func names[V any](sets ...map[string]V) []string {
	var all []string
	for _, set := range sets {
		all = slices.AppendSeq(all, maps.Keys(set))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// effective returns the value that the top template gets.
func (c content) effective(name string) any {
	return cmp.Or(c.values[name], c.defaults[name], c.own[name].Default)
}

func (c content) hides(other content, name string) bool {
	return c.declared[name].Hidden || other.declared[name].Hidden
}

// changedValues names the visible parameters that get another value in other.
func (c content) changedValues(other content) []string {
	return slices.DeleteFunc(names(c.values, other.values), func(name string) bool {
		parameter, declared := other.own[name]
		return !declared || c.hides(other, name) || parameter.Same(c.effective(name), other.effective(name))
	})
}

// changedDefaults does the same for parameter_defaults.
func (c content) changedDefaults(other content) []string {
	return slices.DeleteFunc(names(c.defaults, other.defaults), func(name string) bool {
		return c.hides(other, name) || c.declared[name].Same(c.defaults[name], other.defaults[name])
	})
}

// satisfiedBy compares all that Heat shows, which leaves out hidden values.
func (c content) satisfiedBy(other content) bool {
	return c.SatisfiedBy(other.Bundle) && slices.Equal(c.tags, other.tags) && jsonvalue.Equal(c.sinks, other.sinks) &&
		len(c.changedValues(other)) == 0 && len(c.changedDefaults(other)) == 0
}

// changedHidden names the hidden values that c gives and prior lacks or gives otherwise. Dropping one changes nothing.
func (c content) changedHidden(prior content) []string {
	differing := func(values, earlier map[string]any) map[string]any {
		return only(c.hidden(values), func(name string) bool { return !c.declared[name].Same(values[name], earlier[name]) })
	}
	return names(differing(c.values, prior.values), differing(c.defaults, prior.defaults))
}
