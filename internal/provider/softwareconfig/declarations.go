package softwareconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// declaration is one entry of inputs or outputs. Its JSON leaves out every default, so two entries that mean the same
// have the same JSON.
type declaration struct {
	Type            string `json:"type,omitempty"`
	Description     string `json:"description,omitempty"`
	Default         any    `json:"default,omitempty"`
	ReplaceOnChange bool   `json:"replace_on_change,omitempty"`
	ErrorOutput     bool   `json:"error_output,omitempty"`
	Sensitive       bool   `json:"sensitive,omitempty"`
}

// declarationKind holds the keys that an entry of inputs, or of outputs, may have, and an example for errors.
type declarationKind struct {
	keys    []string
	example string
}

var (
	inputKind  = declarationKind{[]string{"type", "description", "default", "replace_on_change"}, `{ port = { type = "Number" } }`}
	outputKind = declarationKind{[]string{"type", "description", "error_output", "sensitive"}, `{ url = {} }`}
)

// readDeclarations reads a jsonvalue from tf.KnownParts. Errors continue a sentence that starts with the argument's name.
func readDeclarations(value any, kind declarationKind) (map[string]declaration, error) {
	entries, err := tf.ObjectEntries(value)
	if err != nil {
		return nil, fmt.Errorf("%w, such as %s", err, kind.example)
	}
	declarations := map[string]declaration{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := softwareconfig.CheckName(name); err != nil {
			return nil, fmt.Errorf("has the entry %q, but %w", name, err)
		}
		declarations[name], err = readDeclaration(entries[name], kind.keys)
		if err != nil {
			return nil, fmt.Errorf("entry %q %w", name, err)
		}
	}
	return declarations, nil
}

func readDeclaration(value any, keys []string) (d declaration, err error) {
	if value == (tf.UnknownPart{}) {
		return d, nil
	}
	fields, isObject := value.(map[string]any)
	if !isObject {
		return d, fmt.Errorf("is %s; it must be an object with any of %s, or just {}", jsonvalue.Kind(value), strings.Join(keys, ", "))
	}
	if _, asked := fields["sensitive"]; asked && !slices.Contains(keys, "sensitive") {
		return d, errors.New(`has the key "sensitive", which only outputs take; give a secret value in the deployment's secret_inputs_wo`)
	}
	if err := tf.CheckKeys(fields, keys...); err != nil {
		return d, err
	}
	read := func(key, kind string) any {
		if tf.HasUnknownPart(fields[key]) {
			return nil
		}
		coerced, problem := softwareconfig.Coerce(kind, fields[key])
		if problem != nil && key == "default" {
			err = errors.Join(err, problem)
		} else if problem != nil {
			err = errors.Join(err, fmt.Errorf("has %s for %s", jsonvalue.Kind(fields[key]), key))
		}
		return coerced
	}
	d.Type, _ = read("type", wire.TypeString).(string)
	if d.Type != "" && !slices.Contains(softwareconfig.Types, d.Type) {
		return d, fmt.Errorf("has the unknown type %q; %s", d.Type, suggest.Hint(d.Type, softwareconfig.Types))
	}
	if !tf.HasUnknownPart(fields["type"]) {
		d.Default = read("default", d.Type)
	}
	d.Type = omitDefaultType(d.Type)
	d.Description, _ = read("description", wire.TypeString).(string)
	d.ReplaceOnChange, _ = read("replace_on_change", wire.TypeBoolean).(bool)
	d.ErrorOutput, _ = read("error_output", wire.TypeBoolean).(bool)
	d.Sensitive, _ = read("sensitive", wire.TypeBoolean).(bool)
	return d, err
}

// omitDefaultType returns nothing for String, the type of a declaration that names none.
func omitDefaultType(kind string) string {
	if kind == wire.TypeString {
		return ""
	}
	return kind
}
