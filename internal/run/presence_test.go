package run

import (
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestOnlyAMachineThatIsGoneExcusesDelete(t *testing.T) {
	const mine, other = "mine", "other"
	status := func(instance, running string, age time.Duration) *channel.Status {
		return &channel.Status{Status: wire.Status{InstanceID: instance, Running: running}, Age: age}
	}
	for name, c := range map[string]struct {
		seen            []*channel.Status
		waited          time.Duration
		outOfTime, gone bool
	}{
		"silent, so far":              {[]*channel.Status{status(mine, "", time.Hour)}, time.Minute, false, false},
		"silent":                      {[]*channel.Status{status(mine, "", time.Hour)}, 3 * time.Minute, false, true},
		"never reported":              {[]*channel.Status{nil}, 3 * time.Minute, false, true},
		"silent until the timeout":    {nil, time.Minute, true, true},
		"a timeout of a few seconds":  {nil, 5 * time.Second, true, false},
		"busy":                        {[]*channel.Status{status(mine, "long", time.Minute)}, time.Hour, true, false},
		"waits for a reboot":          {[]*channel.Status{{Status: wire.Status{InstanceID: mine, ShutdownDue: true}, Age: 3 * time.Minute}}, time.Hour, false, false},
		"waits for cloud-init":        {[]*channel.Status{{Status: wire.Status{InstanceID: mine, CloudInit: &wire.CloudInit{Status: wire.CloudInitRunning}}, Age: 3 * time.Minute}}, time.Hour, false, false},
		"died in a run":               {[]*channel.Status{status(mine, "long", time.Hour)}, time.Hour, false, true},
		"has just reported":           {[]*channel.Status{status(mine, "", time.Second)}, time.Hour, true, false},
		"replaced":                    {[]*channel.Status{status(other, "long", 0)}, 20 * time.Second, false, true},
		"replaced, but may yet poll":  {[]*channel.Status{status(other, "", 0)}, 5 * time.Second, false, false},
		"seen beside its replacement": {[]*channel.Status{status(mine, "", time.Hour), status(other, "", 0)}, 20 * time.Second, false, false},
	} {
		machine := presence{pollInterval: wire.DefaultPollInterval, lastSign: time.Unix(0, 0)}
		now := machine.lastSign.Add(c.waited)
		for _, seen := range c.seen {
			machine.observe(now, seen, seen != nil && seen.InstanceID == mine)
		}
		if got := machine.isGone(now, c.outOfTime); got != c.gone {
			t.Errorf("%s: gone is %t", name, got)
		}
	}
}
