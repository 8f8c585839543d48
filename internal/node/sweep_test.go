package node

import (
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
)

func TestWhenAOneOffIsAbandoned(t *testing.T) {
	const second = time.Second
	ended := func(age time.Duration) channel.Traces { return channel.Traces{Ended: true, ResultAge: age} }
	for name, c := range map[string]struct {
		overdue time.Duration
		traces  channel.Traces
		want    bool
	}{
		"it may still start":                  {-second, channel.Traces{}, false},
		"it never started":                    {second, channel.Traces{}, true},
		"it is being cancelled":               {59 * second, channel.Traces{Started: true}, false},
		"it never ended":                      {61 * second, channel.Traces{Started: true}, true},
		"its result may yet be read":          {-time.Hour, ended(59 * second), false},
		"its result was never read":           {-time.Hour, ended(61 * second), true},
		"its result came at the last moment":  {second, ended(2 * second), false},
		"its result came in time, and stayed": {second, ended(16 * second), true},
		"its result is being read slowly":     {second, ended(11 * second), false},
		"its result came too late":            {2 * second, ended(second), true},
	} {
		if got := isAbandoned(c.overdue, c.traces); got != c.want {
			t.Errorf("%s: abandoned is %t", name, got)
		}
	}
}
