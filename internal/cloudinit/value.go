package cloudinit

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// kind is a value's type to a YAML 1.1 reader, in the words that messages use.
type kind string

const (
	kindNull    kind = "null"
	kindBool    kind = "a boolean"
	kindNumber  kind = "a number"
	kindString  kind = "a string"
	kindList    kind = "a list"
	kindMap     kind = "a mapping"
	kindOther   kind = "a date or a tagged value"
	kindUnknown kind = "a value that is settled on the machine"
)

// value is YAML as cloud-init would load it.
type value struct {
	kind   kind
	text   string // of a scalar, in one spelling for all that are equal
	octal  bool   // a number was written with a leading 0
	items  []*value
	keys   []string // in the order written
	fields map[string]*value
	line   int
}

// valueOf converts a jsonvalue. It has no lines.
func valueOf(plain any) *value {
	switch plain := plain.(type) {
	case string:
		return &value{kind: kindString, text: plain}
	case bool:
		return &value{kind: kindBool, text: strconv.FormatBool(plain)}
	case json.Number:
		return &value{kind: kindNumber, text: plain.String()}
	case []any:
		list := &value{kind: kindList}
		for _, item := range plain {
			list.items = append(list.items, valueOf(item))
		}
		return list
	case map[string]any:
		mapping := &value{kind: kindMap, fields: make(map[string]*value, len(plain))}
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			mapping.set(key, valueOf(plain[key]))
		}
		return mapping
	}
	return &value{kind: kindNull}
}

func (v *value) set(key string, field *value) {
	if v.fields[key] == nil {
		v.keys = append(v.keys, key)
	}
	v.fields[key] = field
}

func (v *value) stringField(key string) string {
	if field := v.fields[key]; field != nil && field.kind == kindString {
		return field.text
	}
	return ""
}

func (v *value) equal(other *value) bool {
	if v.kind != other.kind || v.text != other.text || len(v.fields) != len(other.fields) {
		return false
	}
	for key, field := range v.fields {
		if match := other.fields[key]; match == nil || !field.equal(match) {
			return false
		}
	}
	return slices.EqualFunc(v.items, other.items, (*value).equal)
}
