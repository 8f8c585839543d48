package cloudinit

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue/yaml11"
)

const (
	// maxValues bounds the YAML values of a bundle, with aliases expanded.
	maxValues = 1_000_000

	misplacedTab          = "a tab outside quotes, which cloud-init's YAML reader refuses; use spaces"
	noBreakSpace          = "\u00a0"
	misplacedNoBreakSpace = "a no-break space, as web pages have, stands where YAML needs a plain space"
)

var falseSpace = regexp.MustCompile(`(?:^ *-?|[:,"'\]}|>] *)(` + tabMark + "|" + noBreakSpace + ")")

// readMapping reads a cloud-config.
func readMapping(text string, budget *int) (*value, error) {
	config, err := readYAML(text, budget)
	switch {
	case err != nil:
		return nil, err
	case config.kind == kindNull:
		return nil, errors.New("line 1: a cloud-config must be a mapping, and this one holds nothing; add {} or pass null to leave the part out")
	case config.kind == kindString && strings.Contains(config.text, ":"+noBreakSpace):
		return nil, fmt.Errorf("line %d: not valid YAML: %s", config.line, misplacedNoBreakSpace)
	case config.kind != kindMap:
		return nil, fmt.Errorf("line %d: a cloud-config must be a mapping of keys to values, and this is %s", config.line, config.kind)
	}
	return config, nil
}

// readYAML accepts what PyYAML's safe loader accepts, except a key given twice, where that loader silently loses the first.
func readYAML(text string, budget *int) (*value, error) {
	text = mask(charset.Decode(text))
	if at := strings.IndexFunc(text, isUnprintable); at >= 0 {
		return nil, fmt.Errorf("line %d: not valid YAML: it holds a control character", lineAt(text, at))
	}
	root, fault := yaml11.Parse(text, yaml11.Pure)
	if fault != nil {
		return nil, explainSyntax(text, fault)
	}
	if root == nil {
		return &value{kind: kindNull, line: 1}, nil
	}
	reader := nodeReader{budget: budget, anchors: map[string]*yaml.Node{}}
	return reader.read(root, 0)
}

func isUnprintable(c rune) bool {
	return c < ' ' && c != '\n' && c != '\r' || c >= 0x7f && c < 0xa0 && c != 0x85 || c == 0xfffe || c == 0xffff
}

func explainSyntax(text string, fault *yaml11.SyntaxError) error {
	lines, index, problem := strings.SplitAfterN(text, "\n", fault.Line+1), fault.Line-1, fault.Problem
	if problem == yaml11.SecondDocument {
		problem += ", and cloud-init reads none of a part that has two; make it a part of its own"
	}
	// A line with a false space reads as the start of a long value, and only the next line fails.
	for at := index; at >= max(index-1, 0); at-- {
		if match := falseSpace.FindStringSubmatch(lines[at]); match != nil {
			index, problem = at, map[string]string{tabMark: misplacedTab, noBreakSpace: misplacedNoBreakSpace}[match[1]]
			break
		}
	}
	return fmt.Errorf("line %d: not valid YAML: %s", index+1, problem)
}

type nodeReader struct {
	budget  *int
	anchors map[string]*yaml.Node
}

func invalid(node *yaml.Node, problem string) error {
	return fmt.Errorf("line %d: not valid YAML: %s", node.Line, problem)
}

func (r nodeReader) read(node *yaml.Node, depth int) (*value, error) {
	if *r.budget--; *r.budget < 0 {
		return nil, fmt.Errorf("line %d: the bundle holds more than %d YAML values, with aliases expanded", node.Line, maxValues)
	}
	if depth > MaxDepth {
		return nil, fmt.Errorf("line %d: values are nested more than %d deep", node.Line, MaxDepth)
	}
	if node.Anchor != "" {
		if first := r.anchors[node.Anchor]; first != nil && first != node {
			return nil, invalid(node, fmt.Sprintf("this anchor is already defined on line %d", first.Line))
		}
		r.anchors[node.Anchor] = node
	}
	if node.Style&yaml.TaggedStyle != 0 && !isSafeTag(node) {
		return nil, invalid(node, "a value that starts with ! is a tag, and cloud-init does not know this one; put the value in quotes")
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, depth+1)
	case yaml.MappingNode:
		return r.readMap(node, depth)
	case yaml.SequenceNode:
		list := &value{kind: kindList, line: node.Line, items: make([]*value, len(node.Content))}
		for i, child := range node.Content {
			var err error
			if list.items[i], err = r.read(child, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return readScalar(node)
}

func (r nodeReader) readMap(node *yaml.Node, depth int) (*value, error) {
	mapping := &value{kind: kindMap, line: node.Line, fields: make(map[string]*value, len(node.Content)/2)}
	var inherited []*value
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key := &value{kind: kindString, text: keyNode.Value}
		var err error
		if plain := keyNode.Kind == yaml.ScalarNode && keyNode.Style == 0; !plain || keyNode.Value != "<<" && keyNode.Value != "=" {
			if key, err = r.read(keyNode, depth+1); err != nil {
				return nil, err
			}
		}
		field, err := r.read(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		name := key.text
		if key.kind != kindString && key.kind != kindUnknown {
			name = string(key.kind) + " " + name // 1 and "1" are different keys
		}
		switch first := mapping.fields[name]; {
		case key.kind == kindMap || key.kind == kindList:
			return nil, invalid(keyNode, `a key is itself a mapping or a list; quote the value, or for {{ }} add "## template: jinja" as the first line`)
		case keyNode.Style == 0 && strings.HasPrefix(name, noBreakSpace):
			return nil, invalid(keyNode, misplacedNoBreakSpace)
		case keyNode.Tag == "!!merge" && field.kind == kindList:
			inherited = append(inherited, field.items...)
		case keyNode.Tag == "!!merge":
			inherited = append(inherited, field)
		case first != nil:
			return nil, invalid(keyNode, fmt.Sprintf("the key %q is already set on line %d, and cloud-init would lose that value", showKey(name), first.line))
		default:
			field.line = keyNode.Line
			mapping.set(name, field)
		}
	}
	for _, parent := range inherited {
		if parent.kind != kindMap {
			return nil, fmt.Errorf("line %d: not valid YAML: << takes a mapping or a list of mappings", parent.line)
		}
		for _, key := range parent.keys {
			if mapping.fields[key] == nil {
				mapping.set(key, parent.fields[key])
			}
		}
	}
	return mapping, nil
}
