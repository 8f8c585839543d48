package softwareconfig

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// settingsChanges returns which of run_as, working_dir, check and check_interval replace the config. One that is only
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
	return replacing
}

// filesChanges returns the attributes that replace the config, given the digests of its stored and its scanned manifest.
// The same files from another place plan nothing.
func (m *resourceModel) filesChanges(state resourceModel, stored, scanned string, diags *diag.Diagnostics) path.Paths {
	switch {
	case scanned == stored && !m.FileDigests.IsUnknown():
		if tf.IsSet(m.Files) && tf.IsSet(state.Files) {
			m.Files = state.Files
		}
		return nil
	case !m.FileDigests.Equal(state.FileDigests):
		return path.Paths{path.Root("file_digests")}
	case !m.Files.Equal(state.Files):
		return path.Paths{path.Root("files")}
	}
	// Terraform replaces nothing unless some attribute differs.
	m.ID = types.StringUnknown()
	diags.AddAttributeWarning(path.Root("files"), "A source changed in a way that the plan cannot show", fmt.Sprintf(
		"The config %s is replaced because an executable bit, a link or an empty directory changed in a source.", m.Name))
	return path.Paths{path.Root("id")}
}
