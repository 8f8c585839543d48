package deployment

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const maxStepBytes = 64 << 10

func stepAttribute(description string) schema.Attribute {
	return schema.SingleNestedAttribute{
		Optional:            true,
		MarkdownDescription: description + " A change of it runs nothing. It cannot go with `wait = false`. See [Releases](../guides/releases.md).",
		Attributes: map[string]schema.Attribute{
			"script": schema.StringAttribute{
				Required: true, Validators: []validator.String{stringvalidator.LengthAtMost(maxStepBytes)},
				MarkdownDescription: "A script of up to 64 KiB. It gets the server's plain inputs, `deploy_label` and `deploy_action`, and has as long as a run.",
			},
			"server_id": schema.StringAttribute{
				Optional: true, Validators: []validator.String{serverIDValidator()},
				MarkdownDescription: "The id of the `heat_node` that runs it. By default each server runs its own, and only then does the script get the secret inputs.",
			},
			"run_as": schema.StringAttribute{
				Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
				MarkdownDescription: "The user, by name or number, that the script runs as. By default it is the agent's own, which is root.",
			},
		},
	}
}

// stepOf returns nil if there is no such step, or if a plan does not know yet where it runs.
func stepOf(name string, step types.Object) *fleet.Step {
	if !tf.IsSet(step) || step.Attributes()["server_id"].IsUnknown() {
		return nil
	}
	return &fleet.Step{Name: name, Script: textIn(step, "script"), ServerID: textIn(step, "server_id"), RunAs: textIn(step, "run_as")}
}

func (m groupModel) validateSteps(diags *diag.Diagnostics) {
	for name, step := range map[string]types.Object{"before_each": m.BeforeEach, "after_each": m.AfterEach} {
		if !tf.IsSet(step) {
			continue
		}
		m.needsWait(diags, name)
		if tf.IsSet(step.Attributes()["script"]) && strings.TrimSpace(textIn(step, "script")) == "" {
			tf.Invalid(diags, path.Root(name).AtName("script"), errors.New("is empty"))
		}
	}
}
