package action

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
)

func TestTerraformGetsNoLinesAfterAStop(t *testing.T) {
	for name, c := range map[string]struct {
		stopAt time.Duration
		want   []string
	}{
		"no stop":                  {time.Hour, []string{"a", "\nb\nc", "last"}},
		"a stop in a quiet time":   {30 * time.Second, []string{"a", "\nb\nc"}},
		"a stop just after a line": {time.Nanosecond, []string{"a"}},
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
			out.close()
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: sent %q", name, got)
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
		began := time.Now()
		out.show([]string{"a"})
		out.close()
		if waited := time.Since(began); waited != time.Minute {
			t.Errorf("the screen closed after %s", waited)
		}
	})
}
