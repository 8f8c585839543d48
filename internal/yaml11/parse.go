// Package yaml11 reads YAML 1.1 as PyYAML does, for Heat and cloud-init. The Go library differs from it in a few
// spots of syntax, which Parse mends, and gives plain scalars the types of YAML 1.2, which Build leaves aside.
package yaml11

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Loader is one of PyYAML's two parsers.
type Loader int

// The loaders that Parse can follow.
const (
	Pure Loader = iota // cloud-init's
	// PureOrC takes what either parser takes, as Heat does.
	PureOrC
)

// Error says why a text cannot be read. It quotes no value, as one may be a password.
type Error struct {
	Line    int
	Problem string
	// SecondDocument says that the text is sound up to Line, where another document starts.
	SecondDocument bool
}

// Parse returns the root of the text's one document, or nil if it has none.
func Parse(text string, loader Loader) (*yaml.Node, *Error) {
	root, fault := decode(text)
	mended := fault != nil && canMend(text)
	if mended {
		text, root, fault = decodeMended(text, loader)
	}
	if fault != nil {
		return nil, locate(text, fault)
	}
	walk(root, func(node *yaml.Node) {
		trimKeyColons(node) // first, as it goes by the positions in the text that was decoded
		makeListPairs(node)
		node.Line = max(node.Line-1, 1)
		if mended {
			unmend(node)
		}
	})
	return root, nil
}

var libraryMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// decode puts a line on top, as the library treats errors on the first line differently. Parse takes it off again.
// The line of a fault is often where the enclosing block starts, or 0.
func decode(text string) (*yaml.Node, *Error) {
	decoder := yaml.NewDecoder(strings.NewReader("\n" + text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	} else if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err == nil:
		return nil, &Error{Line: second.Line - 1, Problem: "a second YAML document starts here", SecondDocument: true}
	case errors.Is(err, io.EOF):
		return first.Content[0], nil
	}
	parts := libraryMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if strings.HasPrefix(parts[2], "unknown anchor") { // the library quotes the value
		return nil, &Error{Line: line, Problem: "a value that starts with * refers to an anchor, and there is none of that name; put the value in quotes"}
	}
	return nil, &Error{Line: line, Problem: parts[2]}
}

// locate finds the first line by which the text has its fault.
func locate(text string, fault *Error) *Error {
	const largestSearched = 1 << 20 // keeps the refusal of a very large text quick
	lines := strings.SplitAfter(text, "\n")
	if len(text) > largestSearched {
		return &Error{min(max(fault.Line, 1), len(lines)), fault.Problem, fault.SecondDocument}
	}
	index := sort.Search(len(lines)-1, func(last int) bool {
		_, found := decode(strings.Join(lines[:last+1], ""))
		return found != nil && *found == *fault
	})
	return &Error{index + 1, fault.Problem, fault.SecondDocument}
}

// walk visits a node and all below it. It follows no alias.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	if node == nil {
		return
	}
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}
