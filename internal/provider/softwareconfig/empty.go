package softwareconfig

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// checkNotEmpty refuses a config that would do nothing. One that exists only gets a warning, since an error in its
// plan would also stop a refresh and a destroy.
func (m resourceModel) checkNotEmpty(exists bool, diags *diag.Diagnostics) {
	source := m.source(diags)
	if diags.HasError() || !tf.IsWhollyKnown(m.Group, m.Config, m.Options) {
		return // checked when Terraform plans again in the apply
	}
	hasFiles := !tf.Underlying(m.Files).IsNull()
	err := hookspec.CheckNotEmpty(source.Config, hasFiles)
	if err == nil {
		return
	}
	add := diags.AddAttributeError
	if exists {
		add = diags.AddAttributeWarning
	}
	add(path.Root("config"), fmt.Sprintf("The config %q has nothing to run", source.Name), tf.Describe(err)+".")
}
