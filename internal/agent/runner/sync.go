//go:build linux

package runner

import (
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// syncWrites puts what a run wrote on the disks, if its result is one after which that work is never done again.
func (r *Runner) syncWrites(result wire.Result) wire.Result {
	counts := result.ExitCode == 0 || result.ExitCode == hook.RebootCode
	if !counts || result.Outcome != "" {
		return result
	}
	doubts, err := r.Disks.Sync()
	result.Notices = append(result.Notices, doubts...)
	if err != nil {
		result.ExitCode = 1
		result.Reason = strings.TrimSpace(result.Reason + "\n" + err.Error())
	}
	return result
}
