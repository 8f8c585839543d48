package wire

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Limits of a file with placeholders.
const (
	MaxPlaceholders = 256
	// MaxSubstitutedBytes limits the file as it is shipped, and maxFilledBytes the file with its values.
	MaxSubstitutedBytes = 16 << 20
	maxFilledBytes      = 64 << 20
)

// Substitute puts each value in the place of its placeholder, as plain text. It reads the template once, so a value is
// never searched, and of two placeholders that start at one place it takes the longer.
// Its error continues a sentence that starts with the file's name, and shows no value.
func Substitute(template []byte, values map[string]string) ([]byte, error) {
	longestFirst := slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var byFirstByte [256][]string
	for _, placeholder := range longestFirst {
		if placeholder != "" {
			byFirstByte[placeholder[0]] = append(byFirstByte[placeholder[0]], placeholder)
		}
	}
	filled, used := make([]byte, 0, len(template)), map[string]bool{}
	for rest := template; len(rest) > 0; {
		candidates := byFirstByte[rest[0]]
		at := slices.IndexFunc(candidates, func(placeholder string) bool { return bytes.HasPrefix(rest, []byte(placeholder)) })
		if at < 0 {
			filled, rest = append(filled, rest[0]), rest[1:]
			continue
		}
		placeholder := candidates[at]
		filled, rest = append(filled, values[placeholder]...), rest[len(placeholder):]
		used[placeholder] = true
		if len(filled)+len(rest) > maxFilledBytes {
			return nil, fmt.Errorf("would be larger than %d MiB with its values", maxFilledBytes>>20)
		}
	}
	for _, placeholder := range longestFirst {
		if !used[placeholder] {
			return nil, fmt.Errorf("lacks the placeholder %q, which substitute lists", placeholder)
		}
	}
	return filled, nil
}
