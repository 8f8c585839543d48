package stack

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

var nameForm = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]{0,254}$`)

// CheckName reports a name that Heat refuses for a stack.
func CheckName(name string) error {
	if !nameForm.MatchString(name) {
		return errors.New("must start with a letter and have at most 255 letters, digits, dots, hyphens and underscores")
	}
	return nil
}

// ErrNoParameters is a value for a template that declares no parameter at all.
var ErrNoParameters = errors.New("the template has no parameters")

// Check finds, with no cloud, the mistakes that Heat would pass over in silence. Its errors never show a value.
func Check(spec Spec) error {
	size := len(spec.Template) + len(spec.Environment) + len(jsonvalue.Canonical([]any{spec.Parameters, spec.Secrets, spec.Tags}))
	for _, text := range spec.Files {
		size += len(text)
	}
	if size > hot.MaxTreeSize || len(spec.Files) > hot.MaxFiles {
		return fmt.Errorf("a stack can have at most %d files, of %d MiB together with its template, environment, parameters and tags", hot.MaxFiles, hot.MaxTreeSize>>20)
	}
	want, err := parse(spec.Definition)
	if err != nil {
		return err
	}
	secrets := want.natural(spec.Secrets)
	given := names(want.values, secrets)
	if len(given) > 0 && len(want.own) == 0 {
		return fmt.Errorf("a value is given for %q, but %w", given[0], ErrNoParameters)
	}
	var problems []error
	for _, name := range given {
		parameter, declared := want.own[name]
		value, isSecret := secrets[name]
		if !isSecret {
			value = want.values[name]
		}
		switch {
		case !declared:
			err = fmt.Errorf("the template has no parameter %q; %s", name, suggest.Hint(name, names(want.own)))
		case isSecret && !parameter.Hidden:
			err = fmt.Errorf("parameters_wo has %q, which Heat would show to anyone in the project; declare it with `hidden: true`, or move it to parameters", name)
		case isSecret && spec.Parameters[name] != nil:
			err = fmt.Errorf("%q is in both parameters and parameters_wo", name)
		case isSecret && holdsMask(value):
			err = fmt.Errorf("parameters_wo has Heat's mask for %q, which is not its value", name)
		case (isSecret || spec.Parameters[name] != nil) && !fits(parameter.Type, value):
			err = fmt.Errorf("the parameter %q has the type %s, and cannot take %s like this one", name, parameter.Type, jsonvalue.Kind(value))
		default:
			continue
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// fits refuses the lists and objects that Heat would turn into Python's notation for them.
func fits(parameterType hot.ParameterType, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return parameterType == hot.JSON
	case []any:
		for _, item := range value {
			if _, isText := item.(string); !isText && parameterType == hot.List {
				return false
			}
		}
		return parameterType == hot.JSON || parameterType == hot.List
	}
	return true
}
