package run

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAResultWithNoNumberedLinesShowsBothStreams(t *testing.T) {
	feed := lineFeed{hide: strings.Clone}
	got := feed.last(wire.Result{Stdout: "a\nb", Stderr: "oops\n"}, time.Now())
	if !slices.Equal(got, []string{"a", "b", "oops"}) {
		t.Errorf("got %q", got)
	}
}

func TestAValueWithColoursInsideStaysHiddenInMessages(t *testing.T) {
	r := &Run{InputValues: map[string]any{"word": "plum-7731"}}
	r.secrets.Add(wire.Quote("top-5512"))
	result := r.showLastLines(t.Context(), wire.Result{Stderr: "top-\x1b[31m5512", Outputs: map[string]json.RawMessage{"key": wire.Quote("k-4410")}})
	got := []string{
		LastLines(result.Stderr),
		LastLines(r.maskFor(nil).Text("plum-\x1b[1m7731 top\a-5512")),
		LastLines(OutputMask(&result, []string{"key"})("k-\x1b[0m4410")),
		r.maskFor(nil).Text("\x1b[1mplum-7731\r\n"),
	}
	if want := []string{"***", "${word} ***", "(sensitive)", "\x1b[1m${word}\r\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
