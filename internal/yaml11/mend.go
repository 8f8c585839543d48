package yaml11

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Marks stand in for what PyYAML takes and the library refuses. They are taken out of every value again.
const (
	slashMark    = "\U0010fffb"    // JSON's escape \/
	questionMark = "\U0010fffd"    // a ? inside a plain scalar, as in [http://host/?a]
	gapMark      = " \t \t\t \t  " // the space that {key:[item]} lacks
)

var (
	escapeMender   = strings.NewReplacer(`\\`, `\\`, `\/`, slashMark)
	laterVersion   = regexp.MustCompile(`\A((?:(?:#.*|\s*)\n)*%YAML 1\.)2`)
	innerQuestions = regexp.MustCompile(`[^\s,\[\]{}"'?]\?+`)
	gapMender      = strings.NewReplacer(":[", ":"+gapMark+"[", ":{", ":"+gapMark+"{")

	plainUnmender  = strings.NewReplacer(slashMark, `\/`, questionMark, "?", gapMark, "")
	quotedUnmender = strings.NewReplacer(slashMark, "/", questionMark, "?", gapMark, "")
)

// hasMarks reports whether mending the text could change a value.
func hasMarks(text string) bool {
	return plainUnmender.Replace(text) != text
}

// decodeMended decodes a copy of the text that the library can read, and returns that copy. Its lines are the text's.
func decodeMended(text string, loader Loader) (string, *yaml.Node, *Error) {
	text = laterVersion.ReplaceAllString(escapeMender.Replace(text), "${1}1")
	if loader == PureOrC {
		text = innerQuestions.ReplaceAllStringFunc(text, func(found string) string { return strings.ReplaceAll(found, "?", questionMark) })
	}
	// A gap means something else outside brackets, so only lines of a collection that fails get one. Each costs a pass.
	const fewestPasses, mostBytes = 20, 32 << 20
	for passes := max(fewestPasses, mostBytes/len(text)); ; passes-- {
		root, fault := decode(text)
		if fault == nil || passes == 0 || !strings.Contains(fault.Problem, "expected ','") {
			return text, root, fault
		}
		lines := strings.SplitAfter(text, "\n")
		collection := lines[min(max(fault.Line-1, 0), len(lines)):]
		at := slices.IndexFunc(collection, func(line string) bool { return gapMender.Replace(line) != line })
		if at < 0 {
			return text, nil, fault
		}
		collection[at] = gapMender.Replace(collection[at])
		text = strings.Join(lines, "")
	}
}

func unmend(node *yaml.Node) string {
	if node.Style&yaml.DoubleQuotedStyle != 0 {
		return quotedUnmender.Replace(node.Value)
	}
	return plainUnmender.Replace(node.Value)
}
