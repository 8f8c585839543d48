//go:build linux

package machine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// scheduleFile is where systemd notes what `shutdown` has planned.
	scheduleFile = "/run/systemd/shutdown/scheduled"
	// nearPowerOff tells a power-off that would cut runs short from one that only limits the machine's life.
	nearPowerOff = 5 * time.Minute
)

// CheckSchedule returns an error if runs must wait for a shutdown that is planned.
func (m Machine) CheckSchedule() error {
	schedule, _ := os.ReadFile(filepath.Join(m.Root, scheduleFile)) // mostly there is none
	return scheduledShutdown(string(schedule), time.Now())
}

func scheduledShutdown(schedule string, now time.Time) error {
	fields := parseVariables(schedule)
	mode := fields["MODE"]
	microseconds, err := strconv.ParseInt(fields["USEC"], 10, 64)
	if err != nil || strings.HasPrefix(mode, "dry-") {
		return nil
	}
	at := time.UnixMicro(microseconds)
	staysOff := mode == "poweroff" || mode == "halt"
	if staysOff && at.Sub(now) > nearPowerOff {
		return nil
	}
	return fmt.Errorf("no run starts before the %s that is scheduled for %s; `shutdown -c` cancels it", mode, at.UTC().Format(time.RFC3339))
}

// IsShuttingDown asks systemd, and logind too, which lets programs delay a shutdown before systemd hears of it.
// No answer is no reason to wait.
func (m Machine) IsShuttingDown(ctx context.Context) bool {
	if _, err := os.Stat(filepath.Join(m.Root, "/run/systemd/system")); err != nil {
		return false
	}
	const logind = "org.freedesktop.login1"
	preparing, _ := ask(ctx, "busctl", "--auto-start=no", "get-property", logind, "/org/freedesktop/login1", logind+".Manager", "PreparingForShutdown")
	if preparing == "b true" {
		return true
	}
	state, _ := ask(ctx, "systemctl", "is-system-running")
	return state == "stopping"
}
