//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
	askTimeout   = 5 * time.Second
)

// whyWait says why no run may start now, or returns nil.
func (a *agent) whyWait(ctx context.Context, hasRuns bool) error {
	if a.StatusOnly {
		return errors.New("no run starts until cloud-init has ended")
	}
	// A shutdown that is planned later holds nothing back: one run may plan it as a fallback, for the next to cancel.
	if !a.scheduleWasClear {
		if err := a.checkSchedule(); err != nil {
			return err
		}
		a.scheduleWasClear = true
	}
	if hasRuns && a.isShuttingDown(ctx) {
		return errors.New("no run starts, as the machine is shutting down")
	}
	return nil
}

func (a *agent) checkSchedule() error {
	schedule, _ := os.ReadFile(filepath.Join(a.Root, scheduleFile)) // mostly there is none
	return scheduledShutdown(string(schedule), time.Now())
}

// scheduledShutdown reads scheduleFile, and returns an error if runs must wait for what it plans.
func scheduledShutdown(schedule string, now time.Time) error {
	fields := parseVariables(schedule)
	microseconds, err := strconv.ParseInt(fields["USEC"], 10, 64)
	mode, at := fields["MODE"], time.UnixMicro(microseconds)
	if err != nil || strings.HasPrefix(mode, "dry-") || (mode == "poweroff" || mode == "halt") && at.Sub(now) > nearPowerOff {
		return nil
	}
	return fmt.Errorf("no run starts before the %s that is scheduled for %s; `shutdown -c` cancels it", mode, at.UTC().Format(time.RFC3339))
}

// isShuttingDown asks systemd, and logind too, which lets programs delay a shutdown before systemd hears of it.
func (a *agent) isShuttingDown(ctx context.Context) bool {
	if _, err := os.Stat(filepath.Join(a.Root, "/run/systemd/system")); err != nil {
		return false
	}
	ask := func(program string, args ...string) string {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		answer, _ := exec.CommandContext(ctx, program, args...).Output() // no answer is no reason to wait
		return strings.TrimSpace(string(answer))
	}
	const logind = "org.freedesktop.login1"
	return ask("busctl", "--auto-start=no", "get-property", logind, "/org/freedesktop/login1", logind+".Manager", "PreparingForShutdown") == "b true" ||
		ask("systemctl", "is-system-running") == "stopping"
}
