package action

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
)

func TestTerraformGetsNoEventAfterOneThatAStopMayHaveOvertaken(t *testing.T) {
	for name, c := range map[string]struct {
		stopAt    time.Duration
		want      []string
		listening bool
	}{
		"no stop":                  {time.Hour, []string{"a", "\nb\nc", "last"}, true},
		"a stop in a quiet time":   {30 * time.Second, []string{"a", "\nb\nc"}, true},
		"a stop just after a line": {100 * time.Millisecond, []string{"a"}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			stopped := make(chan struct{})
			defer time.AfterFunc(c.stopAt, func() { close(stopped) }).Stop()
			var got []string
			out := newScreen(stopped, func(event action.InvokeProgressEvent) { got = append(got, event.Message) })
			out.show([]string{"a"})
			go out.show([]string{"b"})
			synctest.Wait()
			out.show([]string{"c"})
			time.Sleep(time.Minute)
			out.show([]string{"last"})
			if listening := out.close(); listening != c.listening || !slices.Equal(got, c.want) {
				t.Errorf("%s: sent %q, and listening is %t", name, got, listening)
			}
		})
	}
}

func TestATerraformThatTakesNothingHoldsUpNoStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopped, released := make(chan struct{}), make(chan struct{})
		defer close(released)
		time.AfterFunc(time.Minute, func() { close(stopped) })
		out := newScreen(stopped, func(action.InvokeProgressEvent) { <-released })
		if out.show([]string{"a"}); out.close() {
			t.Error("Terraform would be sent a second event")
		}
	})
}
