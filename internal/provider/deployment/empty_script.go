package deployment

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// checkScriptNotEmpty refuses an inline script that would do nothing. One that is deployed already only gets a warning,
// since an error in its plan would also stop a refresh and a destroy.
func (a runArguments) checkScriptNotEmpty(state runArguments, diags *diag.Diagnostics) {
	if a.Script.IsUnknown() {
		return // checked when Terraform plans again in the apply
	}
	err := a.emptyScriptError()
	if err == nil {
		return
	}
	add := diags.AddAttributeError
	exists := !state.Name.IsNull()
	if exists && state.emptyScriptError() != nil {
		add = diags.AddAttributeWarning
	}
	add(path.Root("script"), "Nothing to run", tf.Describe(err)+".")
}

func (a runArguments) emptyScriptError() error {
	if !a.ConfigID.IsNull() {
		return nil
	}
	hasFiles := !tf.Underlying(a.Files).IsNull()
	return hookspec.CheckScriptNotEmpty(a.Script.ValueString(), hasFiles)
}
