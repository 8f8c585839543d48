//go:build linux

package status

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/firstboot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// FirstBoot puts cloud-init's result and the host keys in the Status.
type FirstBoot struct {
	Sender  *Sender
	Machine machine.Machine
	// StatusOnly is set for the agent that reports while cloud-init still works.
	StatusOnly bool
}

// Watch keeps them current until ctx ends. The main loop cannot, as a run or a long polling interval holds it up.
func (f FirstBoot) Watch(ctx context.Context) {
	for {
		pause := time.Minute
		if isBooting(f.Sender.Current()) {
			pause = time.Second
		}
		pace.Sleep(ctx, pause)
		if ctx.Err() != nil {
			return
		}
		f.Note(ctx)
	}
}

// Note looks once.
func (f FirstBoot) Note(ctx context.Context) {
	root := os.DirFS(cmp.Or(f.Machine.Root, "/"))
	before := f.Sender.Current()
	result := f.cloudInit(ctx, root, before.CloudInit)
	shutdownDue := false
	if isBooting(before) && result.Status != wire.CloudInitRunning {
		scheduled := f.Machine.CheckSchedule()
		shutdownDue = scheduled != nil || f.Machine.IsShuttingDown(ctx)
	}
	keys := firstboot.HostKeys(root) // after the result, since cloud-init makes them
	f.Sender.Edit(func(current *wire.Status) {
		current.CloudInit = result
		current.ShutdownDue = shutdownDue
		current.SSHHostKeys = keys
	})
}

func (f FirstBoot) cloudInit(ctx context.Context, root fs.FS, known *wire.CloudInit) *wire.CloudInit {
	if f.StatusOnly { // cloud-init may yet reboot the machine, and its being stopped for that is no failure
		return &wire.CloudInit{Status: wire.CloudInitRunning}
	}
	hasEnded := known != nil && known.Status != wire.CloudInitRunning && known.Status != wire.CloudInitAbsent
	if hasEnded {
		return known
	}
	result := firstboot.CloudInit(root, func() bool { return machine.CloudInitHasFailed(ctx) })
	notBegun := result.Status == wire.CloudInitRunning && !firstboot.HasBegun(root)
	if notBegun && machine.CloudInitIsOff(ctx) {
		return &wire.CloudInit{Status: wire.CloudInitAbsent}
	}
	return result
}

func isBooting(current wire.Status) bool {
	return current.CloudInit == nil || current.CloudInit.Status == wire.CloudInitRunning || current.ShutdownDue
}
