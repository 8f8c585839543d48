// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known word closest to word, or "" if none is close. Of equals, the first wins.
func Nearest(word string, known []string) string {
	const longestWord = 256
	if len(word) > longestWord {
		return ""
	}
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if distance < bestDistance && distance < len(word) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Suffix returns `; did you mean "word"?` for the end of a message, or nothing if no known word is close.
func Suffix(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Hint returns the end of a message about an unknown word: the nearest known one, or else all of them.
func Hint(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of: " + strings.Join(known, ", ")
}
