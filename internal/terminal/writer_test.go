package terminal

import (
	"slices"
	"strings"
	"testing"
)

func TestAWriterGivesTheSameTextHoweverItIsCut(t *testing.T) {
	const text = "\x1b[1;31mgrün €\x1b[0m\r\n\x1b]0;title\x07\x1b]8;;link\x1b\\a\rb\u009b\u202e\xff\x1b(B\tend\r"
	for size := 1; size <= len(text); size++ {
		var shown strings.Builder
		writer := NewWriter(&shown)
		for piece := range slices.Chunk([]byte(text), size) {
			_, _ = writer.Write(piece)
		}
		_ = writer.Close()
		if shown.String() != "grün €\na\nb\tend\n" {
			t.Errorf("in pieces of %d: %q", size, shown.String())
		}
	}
}
