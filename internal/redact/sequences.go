package redact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSequenceBytes is the longest terminal sequence. What goes on for longer is taken for text.
const maxSequenceBytes = 4096

const escape = 0x1b

// spelledEscapes are how JSON, Python, shells and `cat -v` write the escape character, as when Ansible quotes what a command printed.
var spelledEscapes = []string{`\u001b`, `\u001B`, `\x1b`, `\x1B`, `\033`, `\e`, `\E`, `^[`}

// mayStartSequence is a quick test of a byte, as most of a stream is plain text.
var mayStartSequence = func() (table [256]bool) {
	for char := range table {
		table[char] = isControl(byte(char)) || char == '\\' || char == '^' || char >= 0xc2
	}
	return table
}()

// isControl leaves out the characters that lay out plain text.
func isControl(char byte) bool {
	return (char < ' ' || char == 0x7f) && char != '\n' && char != '\r' && char != '\t'
}

// sequence is what a text starts with: length bytes that a terminal does not show, or none.
type sequence struct {
	length int
	// unfinished is set if more text could change the answer.
	unfinished bool
}

// sequenceAt reads a terminal sequence, a control character or a character of no width from the start of text.
func sequenceAt(text []byte) sequence {
	text = text[:min(len(text), maxSequenceBytes)]
	var found sequence
	first := text[0]
	switch {
	case first == escape:
		found = afterEscape(text, 1)
		found.length = max(found.length, 1)
	case isControl(first):
		found.length = 1
	case first >= utf8.RuneSelf:
		found = invisibleRune(text)
	default:
		found = spelledSequence(text)
	}
	if len(text) == maxSequenceBytes {
		found.unfinished = false
	}
	return found
}

func invisibleRune(text []byte) sequence {
	const controlSequenceIntroducer = '\u009b'
	if !utf8.FullRune(text) {
		return sequence{unfinished: true}
	}
	char, size := utf8.DecodeRune(text)
	if char == controlSequenceIntroducer {
		found := controlSequence(text, size)
		found.length = max(found.length, size)
		return found
	}
	if unicode.IsControl(char) || unicode.Is(unicode.Cf, char) {
		return sequence{length: size}
	}
	return sequence{}
}

func spelledSequence(text []byte) sequence {
	for _, spelling := range spelledEscapes {
		shared := min(len(text), len(spelling))
		if string(text[:shared]) != spelling[:shared] {
			continue
		}
		if shared == len(text) {
			return sequence{unfinished: true}
		}
		if text[shared] == '[' || text[shared] == '(' { // only those that set colours, as "\end" is more likely text
			return afterEscape(text, shared)
		}
	}
	return sequence{}
}

// afterEscape reads the rest of a sequence of ECMA-48, whose escape character ends before text[at].
func afterEscape(text []byte, at int) sequence {
	if at == len(text) {
		return sequence{unfinished: true}
	}
	kind := text[at]
	switch {
	case kind == '[':
		return controlSequence(text, at+1)
	case strings.IndexByte("]PX^_", kind) >= 0:
		return controlString(text, at+1)
	case kind >= ' ' && kind <= '/': // such as the choice of a character set
		return untilFinal(text, at, '0')
	case strings.IndexByte(`78=>\cDEHM`, kind) >= 0:
		return sequence{length: at + 1}
	}
	return sequence{}
}

// controlSequence reads the parameters and the last byte of a sequence that sets a colour or moves the cursor.
func controlSequence(text []byte, at int) sequence { return untilFinal(text, at, '@') }

func untilFinal(text []byte, at int, lowestFinal byte) sequence {
	for ; at < len(text); at++ {
		if text[at] < ' ' || text[at] > '~' {
			return sequence{}
		}
		if text[at] >= lowestFinal {
			return sequence{length: at + 1}
		}
	}
	return sequence{unfinished: true}
}

// controlString reads to the end of a title, a link or another string for the terminal itself.
func controlString(text []byte, at int) sequence {
	found := bytes.IndexAny(text[at:], "\a\x1b\n")
	if found < 0 {
		return sequence{unfinished: true}
	}
	rest := text[at+found:]
	switch {
	case rest[0] == '\a':
		return sequence{length: at + found + 1}
	case bytes.HasPrefix(rest, []byte("\x1b\\")):
		return sequence{length: at + found + 2}
	}
	return sequence{unfinished: string(rest) == "\x1b"}
}

// view is a text as a terminal shows it.
type view struct {
	shown []byte
	// gaps are the sequences that were left out, in order. Neighbours are one gap.
	gaps []gap
	// end is how much of the text was read. An unfinished sequence starts there.
	end int
}

// gap is a stretch of the text, and how many bytes of the view come before it.
type gap struct{ start, end, shownBefore int }

// read makes this the view of text. With more set, the text may go on.
func (v *view) read(text []byte, more bool) {
	v.shown = v.shown[:0]
	v.gaps = v.gaps[:0]
	copied := 0
	at := 0
	for at < len(text) {
		if !mayStartSequence[text[at]] {
			at++
			continue
		}
		found := sequenceAt(text[at:])
		if found.unfinished && more {
			break
		}
		if found.length == 0 {
			at++
			continue
		}
		v.shown = append(v.shown, text[copied:at]...)
		v.addGap(at, at+found.length)
		at += found.length
		copied = at
	}
	v.shown = append(v.shown, text[copied:at]...)
	v.end = at
}

func (v *view) addGap(start, end int) {
	last := len(v.gaps) - 1
	if last >= 0 && v.gaps[last].end == start {
		v.gaps[last].end = end
		return
	}
	v.gaps = append(v.gaps, gap{start: start, end: end, shownBefore: len(v.shown)})
}

// origin returns where in the text a byte of the view is. For the view's length it returns the view's end.
func (v *view) origin(at int) int {
	before, _ := slices.BinarySearchFunc(v.gaps, at+1, func(g gap, target int) int { return cmp.Compare(g.shownBefore, target) })
	if before == 0 {
		return at
	}
	last := v.gaps[before-1]
	return last.end + at - last.shownBefore
}

// withoutSequences returns text as a terminal shows it.
func withoutSequences(text string) string {
	var v view
	v.read([]byte(text), false)
	return string(v.shown)
}
