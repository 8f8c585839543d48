package yaml11

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// FromValue converts from the types of package jsonvalue. The result has no lines, and its keys are sorted.
func FromValue(value any) *Node {
	switch value := value.(type) {
	case string:
		return &Node{Kind: String, Text: value}
	case bool:
		return &Node{Kind: Bool, Text: strconv.FormatBool(value)}
	case json.Number:
		return &Node{Kind: Number, Text: value.String()}
	case []any:
		list := &Node{Kind: List}
		for _, item := range value {
			list.Items = append(list.Items, FromValue(item))
		}
		return list
	case map[string]any:
		mapping := NewMap(0)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			mapping.Set(key, FromValue(value[key]))
		}
		return mapping
	}
	return &Node{Kind: Null}
}

// Value converts to the types of package jsonvalue.
func (n *Node) Value() any {
	switch n.Kind {
	case Null:
		return nil
	case Bool:
		return n.Text == "true"
	case Number:
		return json.Number(n.Text)
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		object := make(map[string]any, len(n.Keys))
		for key, field := range n.Fields {
			object[key] = field.Value()
		}
		return object
	}
	return n.Text
}

// JSON keeps the order of keys. Templates are stored and sent in this form, so its bytes must never change.
func (n *Node) JSON() string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	n.write(&out, func(scalar any) {
		_ = encoder.Encode(scalar)  // Scalar makes only values that JSON can hold
		out.Truncate(out.Len() - 1) // Encode's newline
	})
	return out.String()
}

func (n *Node) write(out *bytes.Buffer, writeScalar func(any)) {
	switch n.Kind {
	case List:
		out.WriteByte('[')
		for i, item := range n.Items {
			if i > 0 {
				out.WriteByte(',')
			}
			item.write(out, writeScalar)
		}
		out.WriteByte(']')
	case Map:
		out.WriteByte('{')
		for i, key := range n.Keys {
			if i > 0 {
				out.WriteByte(',')
			}
			writeScalar(key)
			out.WriteByte(':')
			n.Fields[key].write(out, writeScalar)
		}
		out.WriteByte('}')
	default:
		writeScalar(n.Value())
	}
}
