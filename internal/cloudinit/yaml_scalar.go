package cloudinit

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// The plain scalars of YAML 1.1 (yaml.org/type), as far as PyYAML follows it. The Go library reads YAML 1.2.
var (
	nullWords  = strings.Split(",~,null,Null,NULL", ",")
	trueWords  = strings.Fields("true True TRUE yes Yes YES on On ON")
	falseWords = strings.Fields("false False FALSE no No NO off Off OFF")

	integerPattern = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatPattern   = regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|` +
		`[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	datePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)$|^(\d{4}-\d\d?-\d\d?)(?:[Tt]| +)(\d\d?:\d\d:\d\d)(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?$`)
)

var safeTags = map[yaml.Kind][]string{
	yaml.ScalarNode:   {"!!str", "!!python/unicode", "!!null", "!!bool", "!!int", "!!float", "!!binary", "!!timestamp"},
	yaml.SequenceNode: {"!!seq", "!!omap", "!!pairs"},
	yaml.MappingNode:  {"!!map", "!!set"},
}

func isSafeTag(node *yaml.Node) bool {
	return slices.Contains(safeTags[node.Kind], node.Tag)
}

func readScalar(node *yaml.Node) (*value, error) {
	scalar := &value{kind: kindString, text: unmask(node.Value, node.Style&yaml.DoubleQuotedStyle != 0), line: lineOf(node)}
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
	const longestNumber = 4300 // Python refuses longer ones
	switch text := v.text; {
	case slices.Contains(nullWords, text):
		v.kind, v.text = kindNull, ""
	case slices.Contains(trueWords, text):
		v.kind, v.text = kindBool, "true"
	case slices.Contains(falseWords, text):
		v.kind, v.text = kindBool, "false"
	case text == "=" || text == "<<":
		return false
	case !strings.Contains("+-.0123456789", text[:1]):
	case integerPattern.MatchString(text):
		if len(text) > longestNumber {
			return false
		}
		v.kind = kindNumber
		integer, ok := new(big.Int).SetString(strings.ReplaceAll(text, "_", ""), 0)
		if ok {
			v.text = integer.String()
		}
		return ok || strings.Contains(text, ":")
	case floatPattern.MatchString(text):
		v.kind = kindNumber
		if float, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
			v.text = strconv.FormatFloat(float, 'f', -1, 64)
		}
	default:
		if date := datePattern.FindStringSubmatch(text); date != nil {
			v.kind = kindOther
			_, err := time.Parse("2006-1-2 15:04:05", date[1]+date[2]+" "+cmp.Or(date[3], "0:00:00"))
			return err == nil
		}
	}
	return true
}
