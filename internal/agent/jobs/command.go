//go:build linux

package jobs

import (
	"os"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

// NewCommand returns the job of a command, which may run beside others. release must follow.
func (m Maker) NewCommand(id, user string) (job hook.Job, release func()) {
	file := filepath.Join(m.StateDir, "process-"+journal.Key(id)+".json")
	job = hook.Job{Variables: m.variablesFor(user), Started: func(group int) { m.noteProcess(file, group) }}
	return job, func() { _ = os.Remove(file) }
}
