package redact

import (
	"encoding/json"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// walk visits a decoded JSON value and every value within it.
func walk(node any, visit func(node any)) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			walk(item, visit)
		}
	case map[string]any:
		for _, item := range node {
			walk(item, visit)
		}
	}
	visit(node)
}

// scalarText returns a text or a number as text, and nothing for any other value.
func scalarText(node any) string {
	number, isNumber := node.(json.Number)
	if isNumber {
		return number.String()
	}
	text, _ := node.(string)
	return text
}

// leaves returns the texts and numbers in a value, also those in a text that is itself a JSON list or object.
func leaves(value json.RawMessage) (found []string) {
	var visit func(node any)
	visit = func(node any) {
		text := scalarText(node)
		if text != "" {
			found = append(found, text)
			walk(structureIn(text), visit)
		}
	}
	tree, _ := jsonvalue.Decode(value) // what is not JSON has no leaves
	walk(tree, visit)
	return found
}

// canonical returns a JSON list or object without spaces and with its keys in order, and other text as it is.
func canonical(text string) string {
	tree := structureIn(text)
	if tree != nil {
		return string(wire.Encode(tree))
	}
	return text
}

// structureIn returns the JSON list or object that text holds, or nil.
func structureIn(text string) any {
	tree, _ := jsonvalue.Decode([]byte(text))
	if jsonvalue.IsCollection(tree) { // most text is not JSON
		return tree
	}
	return nil
}
