package hot

import (
	"bytes"
	"encoding/json"
)

type kind int

const (
	scalarKind kind = iota
	listKind
	mapKind
)

// node is a JSON value that remembers its line and the order of its keys, which Heat's repeat function can observe.
type node struct {
	kind   kind
	line   int
	scalar any      // nil, bool, string or json.Number
	items  []*node  // of a list
	keys   []string // of a map
	fields map[string]*node
}

func newMap(line int) *node {
	return &node{kind: mapKind, line: line, fields: map[string]*node{}}
}

// get returns a map's field, or nil if it is absent or null, or if n is no map.
func (n *node) get(key string) *node {
	if n == nil || n.fields[key].isNull() {
		return nil
	}
	return n.fields[key]
}

// set keeps the place of a key that is already there, as Python does.
func (n *node) set(key string, value *node) {
	if _, known := n.fields[key]; !known {
		n.keys = append(n.keys, key)
	}
	n.fields[key] = value
}

// filter returns a map of the fields that keep accepts.
func (n *node) filter(keep func(key string) bool) *node {
	kept := newMap(n.line)
	for _, key := range n.keys {
		if keep(key) {
			kept.set(key, n.fields[key])
		}
	}
	return kept
}

func (n *node) isNull() bool {
	return n == nil || n.kind == scalarKind && n.scalar == nil
}

func (n *node) text() (string, bool) {
	if n == nil {
		return "", false
	}
	text, ok := n.scalar.(string)
	return text, ok
}

// value converts to the types of package jsonvalue.
func (n *node) value() any {
	switch n.kind {
	case listKind:
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = item.value()
		}
		return list
	case mapKind:
		object := make(map[string]any, len(n.keys))
		for key, field := range n.fields {
			object[key] = field.value()
		}
		return object
	}
	return n.scalar
}

func (n *node) json() string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	n.write(&out, func(scalar any) {
		_ = encoder.Encode(scalar)  // the parsers make only scalars that JSON can hold
		out.Truncate(out.Len() - 1) // Encode's newline
	})
	return out.String()
}

func (n *node) write(out *bytes.Buffer, writeScalar func(any)) {
	switch n.kind {
	case scalarKind:
		writeScalar(n.scalar)
	case listKind:
		out.WriteByte('[')
		for i, item := range n.items {
			if i > 0 {
				out.WriteByte(',')
			}
			item.write(out, writeScalar)
		}
		out.WriteByte(']')
	case mapKind:
		out.WriteByte('{')
		for i, key := range n.keys {
			if i > 0 {
				out.WriteByte(',')
			}
			writeScalar(key)
			out.WriteByte(':')
			n.fields[key].write(out, writeScalar)
		}
		out.WriteByte('}')
	}
}
