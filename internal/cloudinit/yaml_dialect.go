package cloudinit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// The kinds of value that cloud-init has beside JSON's.
const (
	kindOther   yaml11.Kind = "a date or a tagged value"
	kindUnknown yaml11.Kind = "a value that is known only on the machine"
)

var datePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)$|^(\d{4}-\d\d?-\d\d?)(?:[Tt]| +)(\d\d?:\d\d:\d\d)(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?$`)

var safeTags = map[yaml.Kind][]string{
	yaml.ScalarNode:   {"!!str", "!!python/unicode", "!!null", "!!bool", "!!int", "!!float", "!!binary", "!!timestamp"},
	yaml.SequenceNode: {"!!seq", "!!omap", "!!pairs"},
	yaml.MappingNode:  {"!!map", "!!set"},
}

// dialect reads YAML as PyYAML's safe loader does. It serves one document.
type dialect struct {
	budget  *int // values that the bundle may still hold
	anchors map[string]*yaml.Node
}

func invalid(problem string) error { return errors.New("not valid YAML: " + problem) }

func (d dialect) Check(source *yaml.Node, depth int) error {
	*d.budget--
	first := d.anchors[source.Anchor]
	switch {
	case *d.budget < 0:
		return fmt.Errorf("the bundle holds more than %d YAML values, with aliases expanded", maxValues)
	case depth > MaxDepth:
		return fmt.Errorf("values are nested more than %d deep", MaxDepth)
	case first != nil && first != source:
		return invalid(fmt.Sprintf("this anchor is already defined on line %d", first.Line))
	case source.Style&yaml.TaggedStyle != 0 && !slices.Contains(safeTags[source.Kind], source.Tag):
		return invalid("a value that starts with ! is a tag, and cloud-init does not know this one; put the value in quotes")
	case source.Anchor != "":
		d.anchors[source.Anchor] = source
	}
	return nil
}

func (dialect) Scalar(source *yaml.Node, isKey bool) (*yaml11.Node, error) {
	text, kind := unmask(source.Value), yaml11.String
	plain := source.Style&^yaml.TaggedStyle == 0
	tagged := source.Style&yaml.TaggedStyle != 0
	switch {
	case plain && strings.Contains(source.Value, tabPlaceholder):
		return nil, invalid(misplacedTab)
	case strings.Contains(text, expressionPlaceholder):
		kind = kindUnknown
	case tagged && source.Tag == "!!binary":
		kind = kindOther
	case tagged && (source.Tag == "!!str" || source.Tag == "!!python/unicode"), !tagged && (!plain || isKey && text == "="):
	default:
		scalar, ok := resolve(text)
		if !ok || tagged && scalar.Kind == yaml11.String {
			return nil, invalid("cloud-init's YAML reader takes this value for a special sign, date or number, and fails on it; put it in quotes")
		}
		return scalar, nil
	}
	return &yaml11.Node{Kind: kind, Text: text}, nil
}

// resolve gives a plain scalar its type, and reports whether PyYAML could load it.
func resolve(text string) (*yaml11.Node, bool) {
	tag := yaml11.TagOf(text)
	if tag == "!!float" {
		// Spelt so that 1.0 equals 1, as it does in Python. Infinity is a number too.
		if float, finite := yaml11.ParseFloat(text); finite {
			text = strconv.FormatFloat(float, 'f', -1, 64)
		}
		return &yaml11.Node{Kind: yaml11.Number, Text: text}, true
	}
	if date := datePattern.FindStringSubmatch(text); date != nil {
		_, err := time.Parse("2006-1-2 15:04:05", date[1]+date[2]+" "+cmp.Or(date[3], "0:00:00"))
		return &yaml11.Node{Kind: kindOther, Text: text}, err == nil
	}
	scalar, ok := yaml11.Scalar(tag, text)
	return scalar, ok && text != "=" && text != "<<"
}

// Set refuses a key that is given twice, where PyYAML would silently lose the first value.
func (dialect) Set(mapping *yaml11.Node, source *yaml.Node, key, value *yaml11.Node) error {
	name := key.Text
	if key.Kind != yaml11.String && key.Kind != kindUnknown {
		name = string(key.Kind) + " " + name // 1 and "1" are different keys
	}
	first := mapping.Fields[name]
	switch {
	case key.Kind == yaml11.Map || key.Kind == yaml11.List:
		return invalid(`a key is itself a mapping or a list; quote the value, or for {{ }} add "## template: jinja" as the first line`)
	case source.Style == 0 && strings.HasPrefix(name, noBreakSpace):
		return invalid(misplacedNoBreakSpace)
	case first != nil:
		return invalid(fmt.Sprintf("the key %q is already set on line %d, and cloud-init would lose that value", showKey(name), first.Line))
	}
	value.Line = source.Line // messages about a value point to its key
	mapping.Set(name, value)
	return nil
}

// stringField returns "" unless the field is a string.
func stringField(mapping *yaml11.Node, key string) string {
	text, _ := mapping.Get(key).AsString()
	return text
}
