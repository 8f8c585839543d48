//go:build linux

package agent

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/firstboot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// watchFirstBoot keeps cloud-init's result and the host keys current. The loop cannot, as a run or a long polling
// interval holds it up.
func (a *agent) watchFirstBoot(ctx context.Context) {
	for {
		pause := time.Minute
		if isBooting(a.status.snapshot().status) {
			pause = time.Second
		}
		if !sleep(ctx, pause) {
			return
		}
		a.noteFirstBoot(ctx)
	}
}

// cloudInitIsOff reports whether systemd will not start cloud-init. Its generator calls it enabled even if its units are masked.
func cloudInitIsOff(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	jobs, err := exec.CommandContext(ctx, "systemctl", "list-jobs", "--no-legend", "cloud-final.service").Output()
	return err == nil && !strings.Contains(string(jobs), "cloud-final")
}

func isBooting(status wire.Status) bool {
	return status.CloudInit == nil || status.CloudInit.Status == wire.CloudInitRunning || status.ShutdownDue
}

func (a *agent) noteFirstBoot(ctx context.Context) {
	root, before := os.DirFS(cmp.Or(a.Root, "/")), a.status.snapshot().status
	result := before.CloudInit
	switch {
	case a.StatusOnly: // cloud-init may yet reboot the machine, and its being stopped for that is no failure
		result = &wire.CloudInit{Status: wire.CloudInitRunning}
	case result == nil || result.Status == wire.CloudInitRunning || result.Status == wire.CloudInitAbsent:
		result = firstboot.CloudInit(root, func() bool {
			ctx, cancel := context.WithTimeout(ctx, askTimeout)
			defer cancel()
			return exec.CommandContext(ctx, "systemctl", "is-failed", "--quiet", "cloud-final.service").Run() == nil
		})
		if result.Status == wire.CloudInitRunning && !firstboot.HasBegun(root) && cloudInitIsOff(ctx) {
			result = &wire.CloudInit{Status: wire.CloudInitAbsent}
		}
	}
	shutdownDue := isBooting(before) && result.Status != wire.CloudInitRunning && (a.checkSchedule() != nil || a.isShuttingDown(ctx))
	keys := firstboot.HostKeys(root) // after the result, since cloud-init makes them
	a.status.edit(func(current *addressedStatus) {
		current.status.CloudInit, current.status.ShutdownDue, current.status.SSHHostKeys = result, shutdownDue, keys
	})
}
