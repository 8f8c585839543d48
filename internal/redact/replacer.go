package redact

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// shortestNamed keeps values such as "true" and "8080", which are seldom secret, from hiding half of a message.
	shortestNamed = 8
	// shortestStart is the length from which the start of a quoted secret is hidden too. Python shortens what it quotes.
	shortestStart = 32
)

// Replacer hides secrets in a whole text. Unlike a Mask, it shows a label for each one that it finds.
// The zero Replacer hides nothing.
type Replacer struct {
	labels labels
	// spellings holds the keys of labels, sorted.
	spellings []string
	// quoted is set where a text may hold only the start of a secret; cutMark then follows a place where it was cut.
	quoted  bool
	cutMark string
	// openEnded is set where a text may stop within a secret.
	openEnded bool
}

// labels maps each spelling of a secret to what is shown in its place.
type labels map[string]string

// addLines hides a value line by line, so that it is still hidden in output that was cut or indented.
func (l labels) addLines(value, label string, shortest int) {
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortest {
			l[line] = label
		}
	}
}

func (l labels) replacer() Replacer {
	delete(l, "")
	return Replacer{labels: l, spellings: slices.Sorted(maps.Keys(l))}
}

// Sensitive shows each of the values, and each of their lines, as "(sensitive)".
func Sensitive(values []string) Replacer {
	const label = "(sensitive)"
	hidden := labels{}
	for _, value := range values {
		hidden[strings.TrimSpace(value)] = label
		hidden.addLines(value, label, shortestPart)
	}
	return hidden.replacer()
}

// ByName shows each decoded JSON value, and each value within it, as ${name}. Short values stay as they are.
func ByName(values map[string]any) Replacer {
	hidden := labels{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		walk(values[name], func(node any) {
			text := wire.Text(wire.Encode(node))
			if len(text) < shortestNamed {
				return
			}
			for _, spelling := range []string{text, inShellQuotes(text), unquoted(string(wire.Quote(text)))} {
				hidden[spelling] = "${" + name + "}"
				hidden.addLines(spelling, hidden[spelling], shortestNamed)
			}
		})
	}
	return hidden.replacer()
}

// Quoted is for the messages of a Python service, which may escape or shorten the texts and numbers of a decoded
// JSON value. It also hides any start of one that stands right before cutMark, which must not be empty.
func Quoted(value any, label, cutMark string) Replacer {
	hidden := labels{}
	walk(value, func(node any) {
		for _, spelling := range inPythonMessages(scalarText(node)) {
			hidden[spelling] = label
		}
	})
	return hidden.replacer().CutAt(cutMark)
}

// CutAt returns a Replacer that also hides any long start of a secret, and any start that stands right before cutMark.
func (r Replacer) CutAt(cutMark string) Replacer {
	r.quoted, r.cutMark = true, cutMark
	return r
}

// Stream is Text for all that a program has printed, which may stop within a secret.
func (r Replacer) Stream(text string) string {
	r.openEnded = true
	return r.Text(text)
}

// Text returns text with the secrets hidden. Of several that start at one place, the longest counts.
func (r Replacer) Text(text string) string {
	pieces := []string{text}
	if r.quoted {
		pieces = strings.Split(text, r.cutMark)
	}
	for i, piece := range pieces {
		var out strings.Builder
		for piece != "" {
			spelling, length := r.matchAtStart(piece, i < len(pieces)-1)
			if length > 0 {
				out.WriteString(r.labels[spelling])
				piece = piece[length:]
			} else {
				out.WriteByte(piece[0])
				piece = piece[1:]
			}
		}
		pieces[i] = out.String()
	}
	return strings.Join(pieces, r.cutMark)
}

// matchAtStart returns the spelling that text begins with, and how many bytes of it are there; 0 if there is none.
func (r Replacer) matchAtStart(text string, isCut bool) (spelling string, length int) {
	at, found := slices.BinarySearch(r.spellings, text)
	if found {
		return text, len(text)
	}
	endsInSecret := at < len(r.spellings) && strings.HasPrefix(r.spellings[at], text)
	if r.openEnded && endsInSecret && len(text) >= shortestAtEnd {
		return r.spellings[at], len(text)
	}
	if r.quoted {
		// No spelling shares more with the text than its two neighbours in the order do.
		for _, neighbour := range r.spellings[max(at-1, 0):min(at+1, len(r.spellings))] {
			shared := sharedStart(text, neighbour)
			if shared > length {
				spelling, length = neighbour, shared
			}
		}
		if length >= shortestStart || isCut && length == len(text) {
			return spelling, length
		}
	}
	// A spelling that text begins with also begins everything that sorts between the two.
	for at > 0 && !found {
		text = text[:sharedStart(text, r.spellings[at-1])]
		at, found = slices.BinarySearch(r.spellings[:at], text)
	}
	if !found {
		return "", 0
	}
	return text, len(text)
}

func sharedStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
