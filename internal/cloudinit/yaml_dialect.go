package cloudinit

import (
	"regexp"
	"strings"
)

// The Go library and cloud-init's PyYAML differ in a few spots. Private-use characters stand in for those while parsing,
// so that the library accepts what PyYAML accepts. Only the copy that is checked changes, never the user's bytes.
const (
	// PyYAML allows tabs only in quotes, comments and block scalars. Read as a letter, any other tab shows up in a plain
	// scalar or breaks the syntax.
	tabMark = "\U0010fff9"
	// expressionMark stands in for a template's {{ expression }}.
	expressionMark = "\U0010fffa"
	// The library lacks JSON's escape \/.
	slashMark = "\U0010fffb"
	// PyYAML wants a space between the | or > of a block scalar and a comment.
	hashMark = "\U0010fffc"
)

var (
	masker             = strings.NewReplacer("\t", tabMark, `\\`, `\\`, `\/`, slashMark, "\n%YAML 1.2", "\n%YAML 1.1")
	unmasker           = strings.NewReplacer(tabMark, "\t", slashMark, `\/`, hashMark, "#")
	quotedUnmasker     = strings.NewReplacer(tabMark, "\t", slashMark, "/", hashMark, "#")
	blockHeaderComment = regexp.MustCompile(`([|>][-+0-9]{0,2})#`)

	// flowSpacer mends {key:[item]}, which only PyYAML reads.
	flowSpacer = strings.NewReplacer(":[", ": [", ":{", ": {")
)

func mask(text string) string {
	return blockHeaderComment.ReplaceAllString(masker.Replace(text), "${1}"+hashMark)
}

func unmask(scalar string, doubleQuoted bool) string {
	const marksFirstByte = 0xf4
	switch {
	case strings.IndexByte(scalar, marksFirstByte) < 0:
		return scalar
	case doubleQuoted:
		return quotedUnmasker.Replace(scalar)
	}
	return unmasker.Replace(scalar)
}
