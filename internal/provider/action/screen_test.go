package action

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
)

func TestTerraformGetsNoEventAfterOneThatAStopMayHaveOvertaken(t *testing.T) {
	for name, c := range map[string]struct {
		stopAt    time.Duration
		ctrlC     bool
		want      []string
		listening bool
	}{
		"no stop":                  {time.Hour, false, []string{"a", "\nb\nc", "last"}, true},
		"a stop in a quiet time":   {30 * time.Second, false, []string{"a", "\nb\nc"}, true},
		"a stop just after a line": {100 * time.Millisecond, false, []string{"a"}, false},
		"Ctrl-C just after a line": {time.Millisecond, true, []string{"a"}, true},
		"Ctrl-C as one is sent":    {time.Nanosecond, true, []string{"a"}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			stopped, stop := context.WithCancel(t.Context())
			defer time.AfterFunc(c.stopAt, stop).Stop()
			var got []string
			out := newScreen(stopped, func(event action.InvokeProgressEvent) { got = append(got, event.Message) })
			out.show([]string{"a"})
			go out.show([]string{"b"})
			synctest.Wait()
			out.show([]string{"c"})
			time.Sleep(time.Minute)
			out.show([]string{"last"})
			if listening := out.close(c.ctrlC); listening != c.listening || !slices.Equal(got, c.want) {
				t.Errorf("%s: sent %q, and listening is %t", name, got, listening)
			}
		})
	}
}

func TestATerraformThatTakesNothingHoldsUpNoStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		defer close(released)
		stopped, stop := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, stop)
		out := newScreen(stopped, func(action.InvokeProgressEvent) { <-released })
		if out.show([]string{"a"}); out.close(true) {
			t.Error("Terraform would be sent a second event")
		}
	})
}
