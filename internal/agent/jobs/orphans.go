//go:build linux

package jobs

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/proc"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// process is the leader of the process group that a job is waiting for.
type process struct {
	BootID string `json:"boot_id"`
	PID    int    `json:"pid"`
	// Start tells the process from a later one with the same id.
	Start string `json:"start"`
}

func (m Maker) processFile() string { return filepath.Join(m.StateDir, "process.json") }

// rememberProcess records the process group that a job has started, for the next agent if this one is killed.
// It does not sync, as the process would not outlive a power failure either.
func (m Maker) rememberProcess(group int) { m.noteProcess(m.processFile(), group) }

func (m Maker) noteProcess(file string, group int) {
	leader, _ := proc.Find(group)
	data := wire.Encode(process{BootID: m.Machine.BootID(), PID: group, Start: leader.Start})
	_ = os.WriteFile(file, data, 0o600)
}

func (m Maker) forgetProcess() { _ = os.Remove(m.processFile()) }

// StopOrphans ends the script and the commands of a killed agent. The script would otherwise go on beside its own retry.
// If one has ended, what remains of its group are background children, and they stay.
func (m Maker) StopOrphans() {
	files, _ := fs.Glob(os.DirFS(m.StateDir), "process*.json") // the pattern is valid
	for _, file := range files {
		m.stopOrphan(filepath.Join(m.StateDir, file))
	}
}

func (m Maker) stopOrphan(file string) {
	defer func() { _ = os.Remove(file) }()
	var remembered process
	if err := journal.ReadJSON(file, &remembered); err != nil {
		return
	}
	if remembered.PID <= 1 || remembered.BootID != m.Machine.BootID() {
		return
	}
	leader, alive := proc.Find(remembered.PID)
	if alive && leader.Start == remembered.Start {
		m.Log.Warn("stopping the processes of an interrupted run", "group", remembered.PID)
		hook.Stop(remembered.PID)
	}
}
