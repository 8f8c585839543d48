package softwareconfig

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// settingsChanges returns which of run_as, working_dir, check and its two durations replace the config. One that is only
// spelled differently keeps the state's spelling.
func (m *resourceModel) settingsChanges(state resourceModel) (replacing path.Paths) {
	planned, stored := m.Settings(), state.Settings()
	compare := func(name string, value *types.String, old types.String, same bool) {
		if !same || value.IsUnknown() {
			replacing.Append(path.Root(name))
		} else if tf.IsSet(*value) && tf.IsSet(old) {
			*value = old
		}
	}
	compare("run_as", &m.RunAs, state.RunAs, planned.RunAs == stored.RunAs)
	compare("working_dir", &m.WorkingDir, state.WorkingDir, planned.WorkingDir == stored.WorkingDir)
	compare("check", &m.Check, state.Check, planned.Check == stored.Check)
	compare("check_interval", &m.CheckInterval, state.CheckInterval, planned.CheckSeconds == stored.CheckSeconds)
	compare("healthy_timeout", &m.HealthyTimeout, state.HealthyTimeout, planned.HealthySeconds == stored.HealthySeconds)
	return replacing
}

// filesChanges returns the attributes that replace the config. The same files from another place plan nothing.
func (m *resourceModel) filesChanges(state resourceModel, diags *diag.Diagnostics) path.Paths {
	if m.FilesSHA256.Equal(state.FilesSHA256) {
		// The digests that a plan shows tell whether a file has gone from a source to content, or back.
		sameEntries := m.FileDigests.Equal(state.FileDigests)
		if sameEntries && tf.IsSet(m.Files) && tf.IsSet(state.Files) {
			m.Files = state.Files
		}
		return nil
	}
	if m.FileDigests.Equal(state.FileDigests) && m.Files.Equal(state.Files) {
		diags.AddAttributeWarning(path.Root("files"), "A source changed, but not its content", fmt.Sprintf(
			"The config %s is replaced because an executable bit, a link or an empty directory changed in a source.", m.Name))
	}
	return path.Paths{path.Root("sensitive_files_sha256")}
}
