package cloudinit

import (
	"cmp"
	"mime"
	"slices"
	"strings"
)

// IsBundle reports whether text is a multipart message whose parts can be read.
func IsBundle(text string) bool {
	_, err := flatten([]Part{{Content: text}})
	return err == nil && boundaryOf(text) != ""
}

// IsCloudConfig reports whether the first line makes text a cloud-config.
func IsCloudConfig(text string) bool {
	return detect(text) == typeCloudConfig
}

// SameCloudConfig reports whether two cloud-configs hold the same values, however they are laid out.
func SameCloudConfig(a, b string) bool {
	if a == b {
		return true
	}
	if !IsCloudConfig(a) || !IsCloudConfig(b) {
		return false
	}
	budget := maxValues
	left, leftErr := readMapping(a, &budget)
	right, rightErr := readMapping(b, &budget)
	return leftErr == nil && rightErr == nil && left.Equal(right)
}

// Describes reports whether a stored bundle, which any tool may have written, holds these parts in this order.
// What the parts and options leave unsaid (the boundary, filenames, merge rules) may be anything.
func Describes(parts []Part, options Options, stored string) bool {
	wanted, wantedErr := flatten(parts)
	held, heldErr := flatten([]Part{{Content: stored}})
	if wantedErr != nil || heldErr != nil || options.Boundary != "" && options.Boundary != boundaryOf(stored) {
		return false
	}
	// The stored parts are not tidied, as they reach machines as they are.
	return slices.EqualFunc(tidyAll(wanted), slices.DeleteFunc(held, (*leaf).isEmpty), func(want, have *leaf) bool {
		// A stored type that cloud-init ignores, such as Heat's text/setup for setup.sh, counts only if the part states a type.
		sameType := want.effectiveType() == have.effectiveType() ||
			want.ContentType == "" && have.ContentType != "" && !slices.Contains(knownTypes, have.ContentType)
		filename := withoutNumber(want.Filename)
		rule := cmp.Or(want.MergeType, options.MergeType)
		return sameType && SameCloudConfig(want.Content, have.Content) &&
			(filename == "" || have.Filename == filename || have.Filename == strings.ReplaceAll(filename, "/", "_")) &&
			(rule == "" || rule == have.MergeType || rule == DefaultMergeType && have.statedDefault || !want.takesRule())
	})
}

func (l *leaf) takesRule() bool {
	_, body, _ := strings.Cut(l.Content, "\n")
	return (&leaf{Part: Part{ContentType: l.effectiveType()}, renders: detect(body)}).mayBe(typeCloudConfig)
}

func boundaryOf(message string) string {
	header, _, err := cutHeader(trimTop(message))
	if err != nil {
		return ""
	}
	_, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return parameters["boundary"]
}
