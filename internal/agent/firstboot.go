//go:build linux

package agent

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/firstboot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// watchFirstBoot keeps cloud-init's result and the host keys current. The loop cannot, as a run or a long polling
// interval holds it up.
func (a *agent) watchFirstBoot(ctx context.Context) {
	for {
		pause := time.Minute
		if a.status.snapshot().status.CloudInit.Status == wire.CloudInitRunning {
			pause = time.Second
		}
		if !sleep(ctx, pause) {
			return
		}
		a.noteFirstBoot(ctx)
	}
}

func (a *agent) noteFirstBoot(ctx context.Context) {
	root := os.DirFS(cmp.Or(a.Root, "/"))
	result := a.status.snapshot().status.CloudInit
	if result == nil || result.Status == wire.CloudInitRunning || result.Status == wire.CloudInitAbsent {
		result = firstboot.CloudInit(root, func() bool {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			return exec.CommandContext(ctx, "systemctl", "is-failed", "--quiet", "cloud-final.service").Run() == nil
		})
	}
	keys := firstboot.HostKeys(root) // after the result, since cloud-init makes them
	a.status.edit(func(current *addressedStatus) { current.status.CloudInit, current.status.SSHHostKeys = result, keys })
}
