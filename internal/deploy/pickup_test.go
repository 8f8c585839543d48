package deploy

import (
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestOnlyAMachineThatIsGoneExcusesDelete(t *testing.T) {
	const mine, other = "mine", "other"
	status := func(instance, running string, age time.Duration) *node.Status {
		return &node.Status{Status: wire.Status{InstanceID: instance, Running: running}, Age: age}
	}
	for name, c := range map[string]struct {
		seen            []*node.Status
		waited          time.Duration
		outOfTime, gone bool
	}{
		"silent, so far":              {[]*node.Status{status(mine, "", time.Hour)}, time.Minute, false, false},
		"silent":                      {[]*node.Status{status(mine, "", time.Hour)}, 3 * time.Minute, false, true},
		"never reported":              {[]*node.Status{nil}, 3 * time.Minute, false, true},
		"silent until the timeout":    {nil, time.Minute, true, true},
		"a timeout of a few seconds":  {nil, 5 * time.Second, true, false},
		"busy":                        {[]*node.Status{status(mine, "long", time.Minute)}, time.Hour, true, false},
		"died in a run":               {[]*node.Status{status(mine, "long", time.Hour)}, time.Hour, false, true},
		"has just reported":           {[]*node.Status{status(mine, "", time.Second)}, time.Hour, true, false},
		"replaced":                    {[]*node.Status{status(other, "long", 0)}, 20 * time.Second, false, true},
		"replaced, but may yet poll":  {[]*node.Status{status(other, "", 0)}, 5 * time.Second, false, false},
		"seen beside its replacement": {[]*node.Status{status(mine, "", time.Hour), status(other, "", 0)}, 20 * time.Second, false, false},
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
