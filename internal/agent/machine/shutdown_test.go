//go:build linux

package machine

import (
	"testing"
	"time"
)

func TestWhichScheduledShutdownsHoldRunsBack(t *testing.T) {
	const inAMinute, inADay = "USEC=60000000\nWARN_WALL=1\n", "USEC=86400000000\n"
	for schedule, want := range map[string]bool{
		"":                              false,
		"USEC=soon\nMODE=reboot\n":      false,
		inAMinute + "MODE=reboot\n":     true,
		inAMinute + "MODE=poweroff\n":   true,
		inAMinute + "MODE=dry-reboot\n": false,
		inADay + "MODE=reboot\n":        true,
		inADay + "MODE=kexec\n":         true,
		inADay + "MODE=poweroff\n":      false,
		inADay + "MODE=halt\n":          false,
	} {
		if err := scheduledShutdown(schedule, time.Unix(0, 0)); (err != nil) != want {
			t.Errorf("%q gives %v", schedule, err)
		}
	}
}
