package cloudinit

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue/yaml11"
)

var datePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)$|^(\d{4}-\d\d?-\d\d?)(?:[Tt]| +)(\d\d?:\d\d:\d\d)(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?$`)

var safeTags = map[yaml.Kind][]string{
	yaml.ScalarNode:   {"!!str", "!!python/unicode", "!!null", "!!bool", "!!int", "!!float", "!!binary", "!!timestamp"},
	yaml.SequenceNode: {"!!seq", "!!omap", "!!pairs"},
	yaml.MappingNode:  {"!!map", "!!set"},
}

func isSafeTag(node *yaml.Node) bool {
	return slices.Contains(safeTags[node.Kind], node.Tag)
}

func readScalar(node *yaml.Node) (*value, error) {
	scalar := &value{kind: kindString, text: unmask(node.Value), line: node.Line}
	plain := node.Style&^yaml.TaggedStyle == 0
	tagged := node.Style&yaml.TaggedStyle != 0
	switch {
	case plain && strings.Contains(node.Value, tabMark):
		return nil, invalid(node, misplacedTab)
	case strings.Contains(scalar.text, expressionMark):
		scalar.kind = kindUnknown
	case tagged && node.Tag == "!!binary":
		scalar.kind = kindOther
	case tagged && (node.Tag == "!!str" || node.Tag == "!!python/unicode"), !tagged && !plain:
	default:
		if !scalar.resolve() || tagged && scalar.kind == kindString {
			return nil, invalid(node, "cloud-init's YAML reader takes this value for a special sign, date or number, and fails on it; put it in quotes")
		}
	}
	return scalar, nil
}

// resolve gives a plain scalar its type, and reports whether PyYAML could load it.
func (v *value) resolve() bool {
	switch yaml11.TypeOf(v.text) {
	case yaml11.Null:
		v.kind, v.text = kindNull, ""
	case yaml11.Bool:
		truth, _ := yaml11.ParseBool(v.text)
		v.kind, v.text = kindBool, strconv.FormatBool(truth)
	case yaml11.Int:
		integer, ok := yaml11.ParseInt(v.text)
		if !ok {
			return false
		}
		v.kind, v.text, v.octal = kindNumber, integer.String(), v.text[0] == '0'
	case yaml11.Float:
		v.kind = kindNumber
		if float, finite := yaml11.ParseFloat(v.text); finite {
			v.text = strconv.FormatFloat(float, 'f', -1, 64)
		}
	case yaml11.String:
		if date := datePattern.FindStringSubmatch(v.text); date != nil {
			v.kind = kindOther
			_, err := time.Parse("2006-1-2 15:04:05", date[1]+date[2]+" "+cmp.Or(date[3], "0:00:00"))
			return err == nil
		}
		return v.text != "=" && v.text != "<<"
	}
	return true
}
