package hot

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue/yaml11"
)

// parse reads JSON, or else YAML 1.1, as Heat does. An empty document is null.
func parse(data []byte) (*node, *Error) {
	if len(data) > MaxFileSize {
		return nil, errorAt(0, "it is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	data, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	if json.Valid(data) {
		reader := jsonReader{decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		reader.decoder.UseNumber()
		return reader.read(0)
	}
	root, fault := yaml11.Parse(string(data), yaml11.PureOrC)
	switch {
	case fault != nil:
		return nil, syntaxError(fault, data)
	case root == nil:
		return &node{line: 1}, nil
	}
	reader := yamlReader{open: map[*yaml.Node]bool{}}
	return reader.read(root, 0)
}

func syntaxError(fault *yaml11.SyntaxError, data []byte) *Error {
	if fault.Problem == yaml11.SecondDocument {
		return errorAt(fault.Line, "%s, and Heat reads only one", fault.Problem)
	}
	lines := bytes.SplitAfterN(data, []byte("\n"), fault.Line+1)
	return errorAt(fault.Line, "not valid YAML: %s%s", fault.Problem, unseenCause(slices.Concat(lines[max(0, fault.Line-2):fault.Line]...)))
}

var leadingTab = regexp.MustCompile(`(?m)^ *\t`)

// unseenCause names what an editor does not show, or a paste brought along, at or just before a fault.
func unseenCause(lines []byte) string {
	switch {
	case leadingTab.Match(lines):
		return "; indent with spaces, not tabs"
	case bytes.ContainsRune(lines, '\u00a0'):
		return "; there is a no-break space on this line or the one before"
	case bytes.Contains(lines, []byte("```")):
		return "; remove the Markdown fence"
	}
	return ""
}

func tooDeep(line int) *Error {
	return errorAt(line, "lists and maps are nested deeper than the limit of %d", MaxDepth)
}

// jsonReader reads text that is known to be valid JSON.
type jsonReader struct {
	decoder *json.Decoder
	data    []byte
	offset  int64
	line    int
}

func (r *jsonReader) token() json.Token {
	token, _ := r.decoder.Token()
	end := r.decoder.InputOffset()
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	return token
}

func (r *jsonReader) read(depth int) (*node, *Error) {
	token := r.token()
	if depth > MaxDepth {
		return nil, tooDeep(r.line)
	}
	if number, ok := token.(json.Number); ok && strings.ContainsAny(string(number), ".eE") {
		float, err := floatValue(string(number))
		if err != nil {
			return nil, errorAt(r.line, "%s", err)
		}
		token = float
	}
	opening, ok := token.(json.Delim)
	if !ok {
		return &node{line: r.line, scalar: token}, nil
	}
	result := &node{kind: listKind, line: r.line}
	if opening == '{' {
		result = newMap(r.line)
	}
	for r.decoder.More() {
		var key string
		if result.kind == mapKind {
			key, _ = r.token().(string)
		}
		item, err := r.read(depth + 1)
		if err != nil {
			return nil, err
		}
		if result.kind == mapKind {
			result.set(key, item)
		} else {
			result.items = append(result.items, item)
		}
	}
	r.token()
	return result, nil
}

// yamlReader copies what each alias stands for, so that changing one reference never changes another value.
type yamlReader struct {
	size int
	open map[*yaml.Node]bool // aliases being expanded
}

// nodeCost is what a value counts towards MaxExpandedSize beside its text, so that empty values count too.
const nodeCost = 16

func (r *yamlReader) read(source *yaml.Node, depth int) (*node, *Error) {
	if r.size += nodeCost + len(source.Value); r.size > MaxExpandedSize {
		return nil, errorAt(source.Line, "with its aliases expanded, the document is larger than the limit of %d MiB", MaxExpandedSize>>20)
	}
	if depth > MaxDepth {
		return nil, tooDeep(source.Line)
	}
	switch {
	case source.Kind == yaml.AliasNode:
		if r.open[source] {
			return nil, errorAt(source.Line, "the alias *%s contains itself", source.Value)
		}
		r.open[source] = true
		defer delete(r.open, source)
		return r.read(source.Alias, depth)
	case source.Kind == yaml.ScalarNode:
		value, err := scalarValue(source)
		if err != nil {
			return nil, errorAt(source.Line, "%s", err)
		}
		return &node{line: source.Line, scalar: value}, nil
	case source.Tag == "!!map" && source.Kind == yaml.MappingNode:
		return r.readMap(source, depth)
	case source.Tag != "!!seq" || source.Kind != yaml.SequenceNode:
		return nil, errorAt(source.Line, "%s", errUnknownTag)
	}
	list := &node{kind: listKind, line: source.Line}
	for _, child := range source.Content {
		item, err := r.read(child, depth+1)
		if err != nil {
			return nil, err
		}
		list.items = append(list.items, item)
	}
	return list, nil
}

// readMap lets the last of two equal keys win, and a map's own keys win over merged ones.
func (r *yamlReader) readMap(source *yaml.Node, depth int) (*node, *Error) {
	merged, own := newMap(source.Line), newMap(source.Line)
	for i := 0; i+1 < len(source.Content); i += 2 {
		value, err := r.read(source.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if source.Content[i].Tag == "!!merge" {
			if err := mergeInto(merged, value); err != nil {
				return nil, err
			}
			continue
		}
		key, err := r.read(source.Content[i], depth+1)
		if err != nil {
			return nil, err
		}
		if key.kind != scalarKind {
			return nil, errorAt(key.line, "a key cannot be a list or a map; quote text that starts with { or [")
		}
		name, isText := key.text()
		if !isText {
			name = key.json()
		}
		own.set(name, value)
	}
	if len(merged.keys) == 0 {
		return own, nil
	}
	return merged, mergeInto(merged, own)
}

// mergeInto applies YAML's << key. Of several maps, the first wins.
func mergeInto(target, source *node) *Error {
	maps := []*node{source}
	if source.kind == listKind {
		maps = source.items
	}
	for i := len(maps) - 1; i >= 0; i-- {
		if maps[i].kind != mapKind {
			return errorAt(maps[i].line, "<< takes a map or a list of maps")
		}
		for _, key := range maps[i].keys {
			target.set(key, maps[i].fields[key])
		}
	}
	return nil
}
