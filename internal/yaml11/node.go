package yaml11

import (
	"maps"
	"slices"
)

// Kind is a value's type, in the words that messages use.
type Kind string

// The kinds that JSON has too. A Dialect may add its own.
const (
	Null   Kind = "null"
	Bool   Kind = "a boolean"
	Number Kind = "a number"
	String Kind = "a string"
	List   Kind = "a list"
	Map    Kind = "a mapping"
)

// Node is a value as PyYAML would load it, with the line that it came from.
type Node struct {
	Kind   Kind
	Line   int
	Text   string // a string itself, or a boolean or number as JSON spells it
	Octal  bool   // an integer was written with a leading 0
	Items  []*Node
	Keys   []string // in the order written, which Python keeps and Heat's repeat function can observe
	Fields map[string]*Node
}

// NewMap returns an empty mapping.
func NewMap(line int) *Node {
	return &Node{Kind: Map, Line: line, Fields: map[string]*Node{}}
}

// Get returns a mapping's field, or nil if it is absent or null, or if n is no mapping.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Fields[key].IsNull() {
		return nil
	}
	return n.Fields[key]
}

// Set keeps the place of a key that is already there, as Python does.
func (n *Node) Set(key string, value *Node) {
	if _, known := n.Fields[key]; !known {
		n.Keys = append(n.Keys, key)
	}
	n.Fields[key] = value
}

// Filter returns a mapping of the fields that keep accepts.
func (n *Node) Filter(keep func(key string) bool) *Node {
	kept := NewMap(n.Line)
	for _, key := range n.Keys {
		if keep(key) {
			kept.Set(key, n.Fields[key])
		}
	}
	return kept
}

// IsNull holds for a nil Node too.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Null }

// AsString returns the text of a string, and false for anything else, nil included.
func (n *Node) AsString() (string, bool) {
	if n == nil || n.Kind != String {
		return "", false
	}
	return n.Text, true
}

// Equal ignores lines and the order of keys.
func (n *Node) Equal(other *Node) bool {
	return n.Kind == other.Kind && n.Text == other.Text &&
		maps.EqualFunc(n.Fields, other.Fields, (*Node).Equal) && slices.EqualFunc(n.Items, other.Items, (*Node).Equal)
}
