package cloudinit

import (
	"regexp"
	"strings"
)

// cloud-init's YAML reader refuses two things that the Go library takes. Private-use characters stand in for them
// while parsing. Only the copy that is checked changes, never the user's bytes.
const (
	// It allows tabs only in quotes, comments and block scalars. Read as a letter, any other tab shows up in a plain
	// scalar or breaks the syntax.
	tabPlaceholder = "\U0010fff9"
	// It wants a space between the | or > of a block scalar and a comment.
	hashPlaceholder = "\U0010fffc"
)

// expressionPlaceholder stands in for a template's {{ expression }}.
const expressionPlaceholder = "\U0010fffa"

var (
	unmasker           = strings.NewReplacer(tabPlaceholder, "\t", hashPlaceholder, "#")
	blockHeaderComment = regexp.MustCompile(`([|>][-+0-9]{0,2})#`)
)

func mask(text string) string {
	return blockHeaderComment.ReplaceAllString(strings.ReplaceAll(text, "\t", tabPlaceholder), "${1}"+hashPlaceholder)
}

func unmask(scalar string) string {
	const placeholdersFirstByte = 0xf4
	if strings.IndexByte(scalar, placeholdersFirstByte) < 0 {
		return scalar
	}
	return unmasker.Replace(scalar)
}
