package redact

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var sequences = []string{
	"\x1b[01;31m\x1b[K", "\x1b[m", "\x1b[38:2::255:0:0m", "\x1b[?25l", "\x1b[2 q", "\x1b(B", "\x1b7", "\x1b=", "\x0f", "\x00", "\a", "\b", "\x7f",
	"\x1b]8;;http://host/\x1b\\", "\x1b]0;title\a", "\x1bP1$r\x1b\\", "\u009b1m", "\u200b", "\u202e", "\ufeff",
	`\u001b[01;31m`, `\x1b[K`, `\033[0m`, `\E(B`, "^[[m",
}

func writeInPieces(t *rapid.T, hide *Mask, text string) string {
	var got strings.Builder
	writer := hide.Writer(&got)
	for text != "" {
		size := rapid.IntRange(1, len(text)).Draw(t, "size")
		_, _ = writer.Write([]byte(text[:size]))
		text = text[size:]
	}
	_ = writer.Close()
	return got.String()
}

func TestASecretWithSequencesInsideIsHiddenAndFound(t *testing.T) {
	someSequences := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(sequences), 0, 2), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[mKpé0;\[-]{7}z`).Draw(t, "secret")
		var coloured string
		for i, char := range secret {
			if i > 0 {
				coloured += someSequences.Draw(t, "inside")
			}
			coloured += string(char)
		}
		before := "db=" + someSequences.Draw(t, "before")
		after := someSequences.Draw(t, "after") + " end\n"
		var hide Mask
		hide.Add(wire.Quote(secret))

		got := writeInPieces(t, &hide, before+coloured+after)
		if got != before+Cover+after {
			t.Fatalf("%q became %q", before+coloured+after, got)
		}
		if !NewFinder(wire.Quote(secret)).FoundIn(wire.Quote(before + coloured + after)) {
			t.Fatalf("%q is not found in %q", secret, coloured)
		}
	})
}

func TestAStreamWithNoSecretIsUnchanged(t *testing.T) {
	pieces := append([]string{"\x1b", "\x1b[", "\x1b]", `\`, "^", "\xc3", "\xff", "\n", "hunter", "x"}, sequences...)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		var hide Mask
		hide.AddLiteral("hunter-z")
		if got := writeInPieces(t, &hide, text); got != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestSecretsInAndAroundOddSequences(t *testing.T) {
	for name, test := range map[string]struct{ secret, printed, want string }{
		"in a title":              {"hunter2", "\x1b]0;hunter2\a", "\x1b]0;***\a"},
		"after half a sequence":   {"hunter2", "\x1b[hunter2", "\x1b[***"},
		"in an unfinished title":  {"hunter2", "\x1b]hun\x00ter2", "\x1b]***"},
		"a lone escape":           {"hunter2", "hun\x1bter2", "***"},
		"inside a character":      {"pé-word", "p\xc3\x1b[m\xa9-word", "***"},
		"has a control character": {"hun\x01ter2", "hun\x01t\x1b[mer2", "***"},
		"looks like a sequence":   {`ab\e[cdef`, `ab\e[cdef`, "***"},
	} {
		var hide Mask
		hide.Add(wire.Quote(test.secret))
		if got := hide.Text(test.printed); got != test.want {
			t.Errorf("%s: %q became %q, want %q", name, test.printed, got, test.want)
		}
	}
}

func TestAFloodOfSequencesInsideASecretIsNotKept(t *testing.T) {
	var hide Mask
	hide.AddLiteral("hunter2")
	var got strings.Builder
	writer := hide.Writer(&got)
	_, _ = writer.Write([]byte("a hun"))
	for range 20 {
		_, _ = writer.Write(make([]byte, 30_000))
		if len(writer.held) > 2*maxHeldSequenceBytes {
			t.Fatalf("%d bytes are held", len(writer.held))
		}
	}
	_, _ = writer.Write([]byte("ter2 b"))
	_ = writer.Close()
	if got.String() != "a *** b" {
		t.Errorf("got %.50q", got.String())
	}
}

func BenchmarkWriter(b *testing.B) {
	var hide Mask
	hide.Add(wire.Quote("correct horse"))
	for name, line := range map[string]string{"plain": "Unpacking libfoo (1.2.3) ...\n", "coloured": "\x1b[32mUnpacking\x1b[m libfoo (1.2.3) ...\n"} {
		b.Run(name, func(b *testing.B) {
			data := []byte(strings.Repeat(line, 2000))
			writer := hide.Writer(io.Discard)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, _ = writer.Write(data)
			}
		})
	}
}
