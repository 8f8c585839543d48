package run

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type keptScreen struct{ lines, notes []string }

func (s *keptScreen) Note(text string) { s.notes = append(s.notes, text) }
func (s *keptScreen) Lines(lines []string) error {
	s.lines = append(s.lines, lines...)
	return nil
}

func TestATranscriptEndsWithWhatWasNotShown(t *testing.T) {
	token := map[string]json.RawMessage{"token": wire.Quote("plum-7731")}
	for name, c := range map[string]struct {
		live       wire.Lines
		result     wire.Result
		sensitive  bool
		want, note string
	}{
		"an ended run": {result: wire.Result{Stdout: "a\x1b[2J\nb", Stderr: "x\n"}, want: "a b x", note: "standard error"},
		"a cut stream": {result: wire.Result{Stdout: wire.CutNotice + "um-7731\nb\n"}, want: "[earlier output was cut] b"},
		"a result with lines": {
			live: wire.Lines{Text: "a\n"}, result: wire.Result{Stdout: "a\nb\n", Stderr: "x\n", Lines: wire.Lines{Text: "a\nx\nb\n"}}, want: "a x b",
		},
		"a recorded result": {live: wire.Lines{Text: "a\nx\na\n"}, result: wire.Result{Stdout: "a\na\na\n", Stderr: "x\ny\n"}, want: "a x a a y"},
		"a late start": {
			live: wire.Lines{Before: 2, Text: "y\nb\n"}, result: wire.Result{Stdout: "a\nb\nc\n", Stderr: "x\ny\nz\n"}, want: "[2 lines were skipped] y b c z",
		},
		"streams that differ from the lines": {live: wire.Lines{Text: "q\n"}, result: wire.Result{Stdout: "a\n"}, want: "q a", note: "some may be above"},
		"a sensitive output": {
			live: wire.Lines{Text: "plum-7731\n"}, result: wire.Result{Stdout: "plum-7731\n", Outputs: token}, sensitive: true, want: "(sensitive)",
		},
		"an unwritten one":       {result: wire.Result{Stdout: "plum-7731\n", Stderr: "x\n"}, sensitive: true, want: "x", note: "Only its last lines"},
		"an unwritten one, -x":   {result: wire.Result{Stderr: "+ t=plum-7731\n"}, sensitive: true, note: "not shown"},
		"one that was timed out": {result: wire.Result{Stdout: "plum-7731\n", Outcome: wire.TimedOut}, sensitive: true, note: "not shown"},
	} {
		transcript := transcript{feed: lineFeed{hide: func(text string) string { return text }}}
		if c.sensitive {
			transcript.sensitive = []string{"token"}
		}
		screen := &keptScreen{lines: transcript.live(wire.Progress{Lines: c.live})}
		err := transcript.finish(c.result, screen)
		got, notes := strings.Join(screen.lines, " "), strings.Join(screen.notes, " ")
		if err != nil || got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s shows %q with the notes %q, want %q and %q: %v", name, got, notes, c.want, c.note, err)
		}
	}
}

func TestAnUnfinishedLineHidesTheStartOfAValue(t *testing.T) {
	run := &Run{Record: contentOnly{}, InputValues: map[string]any{"word": "plum-7731é"}}
	transcript := transcript{feed: lineFeed{hide: run.Mask(t.Context()).lines}}
	for tail, want := range map[string]string{
		"a\nGo on?":           "Go on?",
		"a\nkey plum-7":       "key ${word}",
		"key pl\x1b[1mum":     "key ${word}",
		"key plum\uFFFD":      "key ${word}",
		"key plum-7731é, ok?": "key ${word}, ok?",
	} {
		got := strings.Join(transcript.unfinished(wire.Progress{Tail: tail}), "|")
		if got != want {
			t.Errorf("%q shows as %q, want %q", tail, got, want)
		}
	}
}
