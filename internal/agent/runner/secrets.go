//go:build linux

package runner

import (
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
)

// noticeChangedSecrets warns of a secret that has changed with no new version. Only a server that happens to have a run
// gets such a secret, so the others keep the old one.
func (r *Runner) noticeChangedSecrets(job hook.Job, notice func(string)) {
	changed, err := r.Jobs.CompareSecrets(job)
	r.Recorder.SetProblem("digests of secrets", err)
	for _, input := range changed {
		notice(fmt.Sprintf("The secret input %q differs from the last run's, although secret_inputs_wo_version is the same. "+
			"This run got the new value, and servers that have had no run keep the old one. Change the version to send it to all.", input))
	}
}
