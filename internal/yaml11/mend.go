package yaml11

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Private-use characters stand in for what PyYAML takes and the library refuses. They are taken out of every value again.
const (
	slashPlaceholder    = "\U0010fffb" // JSON's escape \/
	questionPlaceholder = "\U0010fffd" // a ? inside a plain scalar, as in [http://host/?a]
	offsetPrefix        = "\U0010fff8" // see spaceFlowColons
)

var (
	escapeMender   = strings.NewReplacer(`\\`, `\\`, `\/`, slashPlaceholder)
	laterVersion   = regexp.MustCompile(`\A((?:(?:#.*|\s*)\n)*%YAML 1\.)2`)
	innerQuestions = regexp.MustCompile(`[^\s,\[\]{}"'?]\?+`)
	tightColon     = regexp.MustCompile(`:[\[{]`)

	plainUnmender  = strings.NewReplacer(slashPlaceholder, `\/`, questionPlaceholder, "?")
	quotedUnmender = strings.NewReplacer(slashPlaceholder, "/", questionPlaceholder, "?")
)

// canMend reports whether the text is free of the characters that mending puts in, so that no value would change.
func canMend(text string) bool {
	return !strings.ContainsAny(text, slashPlaceholder+questionPlaceholder+offsetPrefix)
}

// decodeMended decodes a copy of the text that the library can read, and returns that copy. Its lines are the text's.
func decodeMended(text string, loader Loader) (string, *yaml.Node, *Error) {
	text = laterVersion.ReplaceAllString(escapeMender.Replace(text), "${1}1")
	if loader == PureOrC {
		text = innerQuestions.ReplaceAllStringFunc(text, func(found string) string { return strings.ReplaceAll(found, "?", questionPlaceholder) })
	}
	text, fault := spaceFlowColons(text)
	if fault != nil {
		return text, nil, fault
	}
	root, fault := decode(text)
	return text, root, fault
}

// spaceFlowColons adds the space that the library needs in {key:[item]}. The same colon is mere text in quotes, in a
// comment or outside brackets, and only a parser can tell which it is. So one trial parse gets each such colon's offset
// and a comma, as in {key:<4>,[item]}. That is valid in all these places, but only between brackets does the comma end
// a scalar. If the trial fails, the text has some other fault, and the trial's text is returned with it.
func spaceFlowColons(text string) (string, *Error) {
	colons := tightColon.FindAllStringIndex(text, -1)
	if len(colons) == 0 {
		return text, nil
	}
	trial := insertAfter(text, colons, func(offset int) string { return offsetPrefix + strconv.Itoa(offset) + "," })
	root, fault := decode(trial)
	if fault != nil {
		return trial, fault
	}
	needsSpace := map[int]string{}
	walk(root, func(node *yaml.Node) {
		if _, digits, found := strings.Cut(node.Value, offsetPrefix); found {
			if offset, err := strconv.Atoi(digits); err == nil {
				needsSpace[offset] = " "
			}
		}
	})
	return insertAfter(text, colons, func(offset int) string { return needsSpace[offset] }), nil
}

// insertAfter inserts text after the first byte of each match.
func insertAfter(text string, matches [][]int, insertion func(offset int) string) string {
	var out strings.Builder
	done := 0
	for _, match := range matches {
		out.WriteString(text[done : match[0]+1])
		out.WriteString(insertion(match[0]))
		done = match[0] + 1
	}
	out.WriteString(text[done:])
	return out.String()
}

func unmend(node *yaml.Node) {
	if node.Style&yaml.DoubleQuotedStyle != 0 {
		node.Value = quotedUnmender.Replace(node.Value)
	} else {
		node.Value = plainUnmender.Replace(node.Value)
	}
}

// trimKeyColons undoes the library's reading of {key:}, whose colon it takes for part of the key. In {key:: } the first
// colon is part of the key. The two give the same nodes, but only in the first does the empty value start where the key ends.
func trimKeyColons(node *yaml.Node) {
	if node.Kind != yaml.MappingNode || node.Style&yaml.FlowStyle == 0 {
		return
	}
	for entry := range slices.Chunk(node.Content, 2) {
		key, value := entry[0], entry[1]
		hasBraces := key.Line != node.Line || key.Column != node.Column // unlike the pair in [key:: ]
		end := key.Column + utf8.RuneCountInString(key.Value)
		if key.Anchor != "" {
			end += len("&" + key.Anchor + " ")
		}
		if hasBraces && key.Style == 0 && value.Tag == "!!null" && value.Value == "" && value.Line == key.Line && value.Column == end {
			key.Value = strings.TrimRight(strings.TrimSuffix(key.Value, ":"), " ")
		}
	}
}

// makeListPairs undoes the library's reading of [key:], in which it takes the key and its colon for a string.
func makeListPairs(node *yaml.Node) {
	if node.Kind != yaml.SequenceNode || node.Style&yaml.FlowStyle == 0 {
		return
	}
	for i, item := range node.Content {
		key, hasColon := strings.CutSuffix(item.Value, ":")
		isPlain := item.Kind == yaml.ScalarNode && item.Style&^yaml.TaggedStyle == 0
		if !isPlain || !hasColon || key == "" {
			continue
		}
		item.Value = strings.TrimRight(key, " \t")
		null := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: item.Line}
		node.Content[i] = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: item.Line, Content: []*yaml.Node{item, null}}
	}
}
