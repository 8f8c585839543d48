package run

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAnOlderAgentsResultGivesTheLinesAfterItsLastReport(t *testing.T) {
	for name, c := range map[string]struct {
		tails          []string
		stdout, stderr string
		want           string
	}{
		"no report":           {nil, "a\nb", "oops\n", "a b oops"},
		"nothing new":         {[]string{"a\noops\nb\n"}, "a\nb\n", "oops\n", ""},
		"both streams":        {[]string{"a\n", "a\noops\nb\nhal"}, "a\nb\nhalf\n", "oops\nagain\n", "half again"},
		"a repeated line":     {[]string{"a\nx\nx\n"}, "a\nx\nx\nx\n", "", "x"},
		"one in both streams": {[]string{"a\nx\n"}, "a\nb\n", "x\nx\n", "b x"},
		"after a skip":        {[]string{"a\n", wire.CutNotice + "c\nd\n"}, "a\nb\nc\nd\ne\n", "", "e"},
		"a result that's cut": {[]string{"a\n"}, wire.CutNotice + "alf\nz\n", "", unknownSkip + " z"},
	} {
		r, got := &Run{Record: emptyRecord{}}, new(printedLines)
		f := &follower{Run: r, Watch: Watch{Observer: got}, lines: lineFeed{hide: strings.Clone}}
		r.show = f.showResult
		for _, tail := range c.tails {
			f.lines.next(wire.Progress{Tail: tail}, time.Now())
		}
		r.showLastLines(t.Context(), wire.Result{Stdout: c.stdout, Stderr: c.stderr})
		if strings.Join(got.lines, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got.lines, c.want)
		}
	}
}

func TestAValueWithColoursInsideStaysHiddenInMessages(t *testing.T) {
	r := &Run{InputValues: map[string]any{"word": "plum-7731"}}
	r.secrets.Add(wire.Quote("top-5512"))
	result := r.showLastLines(t.Context(), wire.Result{Stderr: "top-\x1b[31m5512", Outputs: map[string]json.RawMessage{"key": wire.Quote("k-4410")}})
	got := []string{
		LastLines(result.Stderr),
		LastLines(r.inputMask(nil)("plum-\x1b[1m7731 top\a-5512")),
		LastLines(OutputMask(&result, []string{"key"})("k-\x1b[0m4410")),
		r.inputMask(nil)("\x1b[1mplum-7731\r\n"),
	}
	if want := []string{"***", "${word} ***", "(sensitive)", "\x1b[1m${word}\r\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
