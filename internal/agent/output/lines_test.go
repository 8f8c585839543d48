//go:build linux

package output

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func captureLines(earlier wire.Lines) (output *Capture, stdout, stderr io.Writer) {
	output = NewCapture(&Log{}, wire.Result{Lines: earlier})
	output.wantLines()
	return output, output.Stdout(), output.Stderr()
}

func TestLinesAreWhole(t *testing.T) {
	long := strings.Repeat("x", wire.MaxLineBytes)
	for name, c := range map[string]struct {
		// writes that start with ! go to stderr.
		writes []string
		want   string
	}{
		"streams do not mix":      {[]string{"down", "!warn", "loading\n", "!ing\n"}, "downloading\nwarning\n"},
		"no newline at the end":   {[]string{"a\n\nb", "!c"}, "a\n\nb\nc\n"},
		"a split character":       {[]string{"\xc3", "!x\n", "\xa9\xff\n"}, "x\né\uFFFD\n"},
		"the longest line":        {[]string{long + "\n"}, long + "\n"},
		"a longer line":           {[]string{"a\n" + long + long + "y", "z\nb\n"}, "a\n" + long + wire.LineCut + "\nb\n"},
		"an endless progress bar": {[]string{strings.Repeat("\r 50%", wire.MaxLineBytes/5), "\r100%\r\n"}, "100%\r\n"},
		"a split secret":          {[]string{"key: first-li", "!x\n", "ne\nsecond-", "line\nend"}, "x\nkey: ***\nend\n"},
	} {
		output, stdout, stderr := captureLines(wire.Lines{})
		var mask redact.Mask
		mask.Add(wire.Quote("first-line\nsecond-line"))
		masked := mask.Writer(stdout)
		for _, write := range c.writes {
			to := io.Writer(masked)
			if rest, isStderr := strings.CutPrefix(write, "!"); isStderr {
				to, write = stderr, rest
			}
			_, _ = io.WriteString(to, write)
		}
		_ = masked.Close()
		output.Close()
		if got := output.LatestLines(); got != (wire.Lines{Text: c.want}) {
			t.Errorf("%s: %d lines, and then %.100q", name, got.Before, got.Text)
		}
	}
}

func TestEveryLineKeepsItsNumber(t *testing.T) {
	padding := strings.Repeat(".", 500)
	rapid.Check(t, func(t *rapid.T) {
		output, stdout, _ := captureLines(wire.Lines{})
		total := 0
		for _, count := range rapid.SliceOfN(rapid.IntRange(1, 1200), 1, 4).Draw(t, "bursts") {
			_, printed := output.linesSoFar()
			var burst strings.Builder
			for range count {
				fmt.Fprintln(&burst, total, padding)
				total++
			}
			split := rapid.IntRange(0, burst.Len()).Draw(t, "split")
			_, _ = io.WriteString(stdout, burst.String()[:split])
			_, _ = io.WriteString(stdout, burst.String()[split:])
			if rapid.Bool().Draw(t, "forget") {
				output.forgetLines(printed)
			}
			got := output.LatestLines()
			if !strings.HasPrefix(got.Text, fmt.Sprintln(got.Before, padding)) || int(got.Before)+strings.Count(got.Text, "\n") != total ||
				len(got.Text) > wire.MaxLinesBytes || len(got.Text) < min(burst.Len(), wire.MaxLinesBytes-2*len(padding)) {
				t.Fatalf("of %d lines, %d come before %d bytes: %.20q", total, got.Before, len(got.Text), got.Text)
			}
			if rapid.Bool().Draw(t, "reboot") {
				output, stdout, _ = captureLines(got)
			}
		}
	})
}
