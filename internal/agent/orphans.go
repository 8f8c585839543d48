//go:build linux

package agent

import (
	"os"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const processFile = "process.json"

// process is the leader of the process group that a run is waiting for.
type process struct {
	BootID string `json:"boot_id"`
	PID    int    `json:"pid"`
	Start  string `json:"start"`
}

// rememberProcess records the process group that a run has started, for the next agent if this one is killed.
// It does not sync, as the process would not outlive a power failure either.
func (a *agent) rememberProcess(group int) {
	data, _ := wire.Marshal(process{BootID: a.bootID(), PID: group, Start: processStart(group)})
	_ = os.WriteFile(a.statePath(processFile), data, 0o600)
}

// stopOrphans ends the script of a killed agent, which would otherwise go on beside its own retry.
// If the script has ended, what remains of its group are background children, and they stay.
func (a *agent) stopOrphans() {
	defer func() { _ = os.Remove(a.statePath(processFile)) }()
	var leader process
	if journal.ReadJSON(a.statePath(processFile), &leader) != nil || leader.PID <= 1 || leader.BootID != a.bootID() {
		return
	}
	if leader.Start != "" && processStart(leader.PID) == leader.Start {
		a.Log.Warn("stopping the processes of an interrupted run", "group", leader.PID)
		hook.Stop(leader.PID)
	}
}
