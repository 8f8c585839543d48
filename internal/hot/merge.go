package hot

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

const (
	overwrite = "overwrite"
	merge     = "merge"
	deepMerge = "deep_merge"
)

var strategies = []string{overwrite, merge, deepMerge}

// merger combines environment files. The OpenStack CLI leaves that to Heat, so the rules are Heat's.
type merger struct {
	own        map[string]Parameter // of the top template
	declared   map[string]Parameter // of all templates
	hasRemote  bool                 // some templates, and so some declarations, are out of sight
	strategies map[string]string
	result     *yaml11.Node
	warnings   []string
}

func (m *merger) add(file string, environment *yaml11.Node) *Error {
	for _, name := range environment.Keys {
		section := environment.Get(name)
		if section == nil || name == strategiesSection || name == encryptedSection {
			continue
		}
		if name == parametersSection {
			section = m.withoutUndeclared(file, section)
		}
		merged := m.result.Get(name)
		isFirst := merged == nil || len(merged.Keys)+len(merged.Items) == 0
		if isFirst {
			merged = yaml11.NewMap(section.Line)
			merged.Kind = section.Kind
			m.result.Set(name, merged)
		}
		merged.Items = append(merged.Items, section.Items...)
		for _, key := range section.Keys {
			value := section.Get(key)
			if value != nil && name != registrySection {
				var err *Error
				value, err = m.parameter(key, merged.Get(key), value, environment.Get(strategiesSection), isFirst)
				if err != nil {
					return err
				}
			}
			if value != nil {
				merged.Set(key, value)
			}
		}
	}
	return nil
}

func (m *merger) withoutUndeclared(file string, section *yaml11.Node) *yaml11.Node {
	return section.Filter(func(name string) bool {
		_, declared := m.own[name]
		if !declared {
			problem := fmt.Sprintf("the template has no parameter %q, so its value is left out", name)
			problem += suggest.Suffix(name, slices.Sorted(maps.Keys(m.own)))
			m.warnings = append(m.warnings, (&Error{file, section.Fields[name].Line, problem}).Error())
		}
		return declared
	})
}

// parameter returns a parameter's merged value, or nil if Heat would pass over it.
func (m *merger) parameter(name string, old, value, inFile *yaml11.Node, isFirst bool) (*yaml11.Node, *Error) {
	parameter, declared := m.declared[name]
	if !declared {
		if isFirst || m.hasRemote {
			return value, nil
		}
		return nil, nil
	}
	earlier := m.strategies[name]
	strategy, named := inFile.Get(name).AsString()
	if !named {
		strategy = earlier
		if strategy == "" {
			strategy, named = inFile.Get("default").AsString()
			if !named {
				strategy = overwrite
			}
		}
	}
	switch {
	case !slices.Contains(strategies, strategy):
		return nil, errorAt(inFile.Line, "%q is not a merge strategy; %s", strategy, suggest.Hint(strategy, strategies))
	case earlier != "" && earlier != strategy:
		return nil, errorAt(inFile.Line, "the merge strategy for %s is %s here, but %s in an earlier file", name, strategy, earlier)
	}
	m.strategies[name] = strategy
	if strategy == overwrite || old == nil {
		return value, nil
	}
	if merged := mergeValues(parameter.Type, old, value, strategy == deepMerge); merged != nil {
		return merged, nil
	}
	return nil, errorAt(value.Line, "the values of the %s parameter %s cannot be merged; use the strategy overwrite", parameter.Type, name)
}

// mergeValues returns nil for values that cannot be merged.
func mergeValues(parameterType ParameterType, old, value *yaml11.Node, deep bool) *yaml11.Node {
	switch parameterType {
	case JSON:
		old, value = decoded(old), decoded(value)
		if old.Kind == yaml11.Map && value.Kind == yaml11.Map {
			return mergeMaps(old, value, deep)
		}
	case List:
		old, value = asList(old), asList(value)
		if old.Kind == yaml11.List && value.Kind == yaml11.List {
			return concatenate(old, value)
		}
	case String:
		return concatenate(old, value)
	case Number:
		return sum(old, value)
	}
	return nil
}

func mergeMaps(old, update *yaml11.Node, deep bool) *yaml11.Node {
	for _, key := range update.Keys {
		value, earlier := update.Get(key), old.Get(key)
		if value == nil {
			continue
		}
		if deep && earlier != nil {
			if earlier.Kind == yaml11.Map && value.Kind == yaml11.Map {
				value = mergeMaps(earlier, value, deep)
			} else if joined := concatenate(earlier, value); joined != nil {
				value = joined
			}
		}
		old.Set(key, value)
	}
	return old
}

// concatenate joins two lists or two strings, and returns nil for anything else.
func concatenate(a, b *yaml11.Node) *yaml11.Node {
	if a.Kind == yaml11.List && b.Kind == yaml11.List {
		return &yaml11.Node{Kind: yaml11.List, Items: slices.Concat(a.Items, b.Items)}
	}
	left, leftIsText := a.AsString()
	right, rightIsText := b.AsString()
	if leftIsText && rightIsText {
		return yaml11.FromValue(left + right)
	}
	return nil
}

func sum(a, b *yaml11.Node) *yaml11.Node {
	left, _ := a.Value().(json.Number)
	right, _ := b.Value().(json.Number)
	x, xIsWhole := new(big.Int).SetString(string(left), 10)
	y, yIsWhole := new(big.Int).SetString(string(right), 10)
	if xIsWhole && yIsWhole {
		return yaml11.FromValue(json.Number(x.Add(x, y).String()))
	}
	p, leftErr := left.Float64()
	q, rightErr := right.Float64()
	total, finite := yaml11.Scalar("!!float", fmt.Sprint(p+q))
	if leftErr != nil || rightErr != nil || !finite {
		return nil
	}
	return total
}

func decoded(value *yaml11.Node) *yaml11.Node {
	if text, ok := value.AsString(); ok {
		if parsed, err := parse([]byte(text)); err == nil {
			return parsed
		}
	}
	return value
}

func asList(value *yaml11.Node) *yaml11.Node {
	text, ok := value.AsString()
	if !ok {
		return value
	}
	return yaml11.FromValue(jsonvalue.SplitList(text))
}
