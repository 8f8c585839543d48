package yaml11

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Dialect is what one program adds to PyYAML: its limits, the tags that it knows, and what it makes of scalars and keys.
// Build adds the line to its errors.
type Dialect interface {
	// Check sees each value before it is read, and again for each alias that leads to it. It must limit size and depth.
	Check(source *yaml.Node, depth int) error
	Scalar(source *yaml.Node, isKey bool) (*Node, error)
	// Set puts an entry into a mapping. The source is the key's.
	Set(mapping *Node, source *yaml.Node, key, value *Node) error
}

// Build turns what Parse returned into a tree, with aliases expanded and << keys merged. A text with no document is null.
// Each alias gets a copy, so changing one value never changes another.
func Build(root *yaml.Node, dialect Dialect) (*Node, *Error) {
	if root == nil {
		return &Node{Kind: Null, Line: 1}, nil
	}
	return builder{dialect, map[*yaml.Node]bool{}}.build(root, 0, false)
}

type builder struct {
	dialect   Dialect
	expanding map[*yaml.Node]bool // the aliases that lead to the value being read
}

func errorAt(source *yaml.Node, err error) *Error {
	if err == nil {
		return nil
	}
	return &Error{Line: source.Line, Problem: err.Error()}
}

func (b builder) build(source *yaml.Node, depth int, isKey bool) (*Node, *Error) {
	if err := b.dialect.Check(source, depth); err != nil {
		return nil, errorAt(source, err)
	}
	switch source.Kind {
	case yaml.AliasNode:
		if b.expanding[source] {
			return nil, errorAt(source, fmt.Errorf("the alias *%s contains itself", source.Value))
		}
		b.expanding[source] = true
		defer delete(b.expanding, source)
		return b.build(source.Alias, depth, false)
	case yaml.MappingNode:
		return b.buildMap(source, depth)
	case yaml.SequenceNode:
		list := &Node{Kind: List, Line: source.Line, Items: make([]*Node, len(source.Content))}
		for i, child := range source.Content {
			var err *Error
			list.Items[i], err = b.build(child, depth+1, false)
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	scalar, err := b.dialect.Scalar(source, isKey)
	if err != nil {
		return nil, errorAt(source, err)
	}
	scalar.Line = source.Line
	return scalar, nil
}

// buildMap lets a mapping's own keys win over merged ones, and the first of a list of merged mappings over the rest.
func (b builder) buildMap(source *yaml.Node, depth int) (*Node, *Error) {
	own := NewMap(source.Line)
	var layers []*Node // the weakest first
	for entry := range slices.Chunk(source.Content, 2) {
		isMerge := entry[0].Tag == "!!merge"
		var key, value *Node
		var err *Error
		if !isMerge {
			key, err = b.build(entry[0], depth+1, true)
		}
		if err == nil {
			value, err = b.build(entry[1], depth+1, false)
		}
		switch {
		case err != nil:
			return nil, err
		case isMerge && value.Kind == List:
			slices.Reverse(value.Items)
			layers = append(layers, value.Items...)
		case isMerge:
			layers = append(layers, value)
		default:
			if err := b.dialect.Set(own, entry[0], key, value); err != nil {
				return nil, errorAt(entry[0], err)
			}
		}
	}
	if len(layers) == 0 {
		return own, nil
	}
	merged := NewMap(source.Line)
	for _, layer := range append(layers, own) {
		if layer.Kind != Map {
			return nil, &Error{Line: layer.Line, Problem: "<< takes a mapping or a list of mappings"}
		}
		for _, key := range layer.Keys {
			merged.Set(key, layer.Fields[key])
		}
	}
	return merged, nil
}
