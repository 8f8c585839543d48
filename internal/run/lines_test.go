package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type emptyRecord struct{ Record }

func (emptyRecord) Content(context.Context) (softwareconfig.Content, error) {
	return softwareconfig.Content{}, nil
}

type printedLines struct {
	nobody
	lines []string
}

func (p *printedLines) Printed(_ context.Context, lines []string) {
	p.lines = append(p.lines, lines...)
}

func numbered(before int64, text string) wire.Progress {
	return wire.Progress{Lines: wire.Lines{Before: before, Text: text}}
}

func TestEachLineIsShownOnce(t *testing.T) {
	for name, c := range map[string]struct {
		reports   []wire.Progress
		sensitive []string
		want      string
	}{
		"reports overlap":   {reports: []wire.Progress{numbered(0, "a\n"), numbered(0, "a\na\n\n"), numbered(2, "\nb\n")}, want: "a|a||b"},
		"an earlier report": {reports: []wire.Progress{numbered(0, "a\nb\n"), numbered(0, "a\n"), {Tail: "a\n"}, numbered(1, "b\nc\n")}, want: "a|b|c"},
		"missed reports":    {reports: []wire.Progress{numbered(1, "b\n"), numbered(7, "h\n")}, want: "[1 line was skipped]|b|[5 lines were skipped]|h"},
		"nonsense":          {reports: []wire.Progress{numbered(-9, "a\nunfinished")}, want: "a"},
		"controls":          {reports: []wire.Progress{numbered(0, "\x1b[31mred\x1b(B\a\x1b]0;title\a\u202e\r\n1%\r100%\r\x1b[K\n")}, want: "red|100%"},
		"inputs":            {reports: []wire.Progress{numbered(0, "plum-7731\nplum-\x1b[1m7731\nx plum-7"+wire.LineCut+"\n")}, want: "${word}|${word}|x ${word}" + wire.LineCut},
		"a coloured secret": {reports: []wire.Progress{numbered(0, "hun\x1b[1mter22\n")}, want: "***"},
		"sensitive outputs": {reports: []wire.Progress{numbered(0, "a\n"), numbered(1, "b\n")}, sensitive: []string{"key"}, want: hiddenOutput},
	} {
		run := &Run{Record: emptyRecord{}, InputValues: map[string]any{"word": "plum-7731"}, Sensitive: c.sensitive}
		run.secrets.Add(wire.Quote("hunter22"))
		var printed printedLines
		f := follower{Run: run, Watch: Watch{Observer: &printed}, lines: lineFeed{hide: run.Mask(t.Context()).lines}}
		for _, report := range c.reports {
			f.showLines(t.Context(), report)
		}
		if got := strings.Join(printed.lines, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFloodIsCutAndCounted(t *testing.T) {
	feed, now := lineFeed{hide: strings.Clone}, time.Now()
	flood := strings.Repeat("y\n", burstLines-1) + "last\n"
	for i, step := range []struct {
		after time.Duration
		shown int
	}{{0, burstLines}, {0, tailLines}, {2 * time.Second, 2 * linesPerSecond}, {time.Hour, burstLines}} {
		now = now.Add(step.after)
		want := endedLines(flood)[burstLines-step.shown:]
		if step.shown < burstLines {
			want = slices.Insert(want, 0, fmt.Sprintf("[%d lines were skipped]", burstLines-step.shown))
		}
		if got := feed.next(numbered(int64(i*burstLines), flood), now); !slices.Equal(got, want) {
			t.Errorf("report %d showed %d lines, from %q", i, len(got), got[0])
		}
	}
}
