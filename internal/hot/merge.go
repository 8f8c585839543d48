package hot

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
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
	result     *node
	warnings   []string
}

func (m *merger) add(file string, environment *node) *Error {
	for _, name := range environment.keys {
		section := environment.get(name)
		if section == nil || name == strategiesSection || name == encryptedSection {
			continue
		}
		if name == parametersSection {
			section = m.withoutUndeclared(file, section)
		}
		merged := m.result.get(name)
		isFirst := merged == nil || len(merged.keys)+len(merged.items) == 0
		if isFirst {
			merged = newMap(section.line)
			merged.kind = section.kind
			m.result.set(name, merged)
		}
		merged.items = append(merged.items, section.items...)
		for _, key := range section.keys {
			value := section.get(key)
			if value != nil && name != registrySection {
				var err *Error
				if value, err = m.parameter(key, merged.get(key), value, environment.get(strategiesSection), isFirst); err != nil {
					return err
				}
			}
			if value != nil {
				merged.set(key, value)
			}
		}
	}
	return nil
}

func (m *merger) withoutUndeclared(file string, section *node) *node {
	return section.filter(func(name string) bool {
		_, declared := m.own[name]
		if !declared {
			problem := fmt.Sprintf("the template has no parameter %q, so its value is left out", name)
			if nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(m.own))); nearest != "" {
				problem += fmt.Sprintf("; did you mean %q?", nearest)
			}
			m.warnings = append(m.warnings, (&Error{file, section.fields[name].line, problem}).Error())
		}
		return declared
	})
}

// parameter returns a parameter's merged value, or nil if Heat would pass over it.
func (m *merger) parameter(name string, old, value, inFile *node, isFirst bool) (*node, *Error) {
	parameter, declared := m.declared[name]
	if !declared {
		if isFirst || m.hasRemote {
			return value, nil
		}
		return nil, nil
	}
	earlier := m.strategies[name]
	strategy, named := inFile.get(name).text()
	if !named {
		if strategy = earlier; strategy == "" {
			if strategy, named = inFile.get("default").text(); !named {
				strategy = overwrite
			}
		}
	}
	switch {
	case !slices.Contains(strategies, strategy):
		return nil, errorAt(inFile.line, "%q is not a merge strategy; %s", strategy, suggest.Hint(strategy, strategies))
	case earlier != "" && earlier != strategy:
		return nil, errorAt(inFile.line, "the merge strategy for %s is %s here, but %s in an earlier file", name, strategy, earlier)
	}
	m.strategies[name] = strategy
	if strategy == overwrite || old == nil {
		return value, nil
	}
	if merged := mergeValues(parameter.Type, old, value, strategy == deepMerge); merged != nil {
		return merged, nil
	}
	return nil, errorAt(value.line, "the values of the %s parameter %s cannot be merged; use the strategy overwrite", parameter.Type, name)
}

// mergeValues returns nil for values that cannot be merged.
func mergeValues(parameterType ParameterType, old, value *node, deep bool) *node {
	switch parameterType {
	case JSON:
		if old, value = decoded(old), decoded(value); old.kind == mapKind && value.kind == mapKind {
			return mergeMaps(old, value, deep)
		}
	case List:
		if old, value = asList(old), asList(value); old.kind == listKind && value.kind == listKind {
			return concatenate(old, value)
		}
	case String:
		return concatenate(old, value)
	case Number:
		return sum(old, value)
	}
	return nil
}

func mergeMaps(old, update *node, deep bool) *node {
	for _, key := range update.keys {
		value, earlier := update.get(key), old.get(key)
		if value == nil {
			continue
		}
		if deep && earlier != nil {
			if earlier.kind == mapKind && value.kind == mapKind {
				value = mergeMaps(earlier, value, deep)
			} else if joined := concatenate(earlier, value); joined != nil {
				value = joined
			}
		}
		old.set(key, value)
	}
	return old
}

// concatenate joins two lists or two strings, and returns nil for anything else.
func concatenate(a, b *node) *node {
	if a.kind == listKind && b.kind == listKind {
		return &node{kind: listKind, items: slices.Concat(a.items, b.items)}
	}
	left, leftIsText := a.text()
	right, rightIsText := b.text()
	if leftIsText && rightIsText {
		return &node{scalar: left + right}
	}
	return nil
}

func sum(a, b *node) *node {
	left, _ := a.scalar.(json.Number)
	right, _ := b.scalar.(json.Number)
	x, xIsWhole := new(big.Int).SetString(string(left), 10)
	y, yIsWhole := new(big.Int).SetString(string(right), 10)
	if xIsWhole && yIsWhole {
		return &node{scalar: json.Number(x.Add(x, y).String())}
	}
	p, leftErr := left.Float64()
	q, rightErr := right.Float64()
	total, err := floatValue(fmt.Sprint(p + q))
	if leftErr != nil || rightErr != nil || err != nil {
		return nil
	}
	return &node{scalar: total}
}

func decoded(value *node) *node {
	if text, ok := value.text(); ok {
		if parsed, err := parse([]byte(text)); err == nil {
			return parsed
		}
	}
	return value
}

func asList(value *node) *node {
	text, ok := value.text()
	if !ok {
		return value
	}
	list := &node{kind: listKind}
	for _, item := range splitList(text) {
		list.items = append(list.items, &node{scalar: item})
	}
	return list
}
