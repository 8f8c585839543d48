package cloudinit

import (
	"slices"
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
	items  []*value
	keys   []string // in the order written
	fields map[string]*value
	line   int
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
