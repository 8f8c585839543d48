package stack

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

// documentRules returns what validates a template or an environment, and what compares it by the value that it parses to.
func documentRules[T any](parse func(string) (T, error)) ([]validator.String, []planmodifier.String) {
	check := tf.CheckedBy("YAML or JSON that Heat can read", func(text string) error {
		if _, err := parse(text); err != nil {
			return fmt.Errorf("cannot be read: %w", err)
		}
		return nil
	})
	meaning := func(value any) (any, error) {
		text, _ := value.(string)
		return parse(text)
	}
	return []validator.String{check}, []planmodifier.String{tf.ByContent{Meaning: meaning}}
}

func (*Resource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	flag := func(value bool, description string) schema.BoolAttribute {
		return schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(value), MarkdownDescription: description}
	}
	template := schema.StringAttribute{
		Required: true, MarkdownDescription: "The template's text, in YAML or JSON. Comments, layout and key order do not count as changes.",
	}
	template.Validators, template.PlanModifiers = documentRules(hot.ParseTemplate)
	environment := schema.StringAttribute{
		Optional: true, Computed: true, Sensitive: true,
		MarkdownDescription: "The environment's text, in YAML or JSON. State holds it, with any passwords in it. An imported stack keeps its own until this is set.",
	}
	environment.Validators, environment.PlanModifiers = documentRules(hot.ParseEnvironment)

	resp.Schema = schema.Schema{
		MarkdownDescription: "A Heat stack. It is updated in place, and only when something that Heat holds would change.",
		Attributes: tf.WithScope(map[string]schema.Attribute{
			"id": tf.FixedString("The stack's id."),
			"name": schema.StringAttribute{
				Required: true, MarkdownDescription: "The stack's name, unique in the project. Changing it replaces the stack.",
				Validators:    []validator.String{tf.CheckedBy("a stack name", stack.CheckName)},
				PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
			"template":    template,
			"environment": environment,
			"files": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Nested templates and `get_file` contents, under exactly the names that refer to them. `heat_template` collects them from disk.",
			},
			"parameters": schema.DynamicAttribute{
				Optional:            true,
				MarkdownDescription: "An object of parameter values: strings, numbers, bools, lists and objects. They beat the environment's, and null means absent. State holds them.",
			},
			"parameters_wo": schema.DynamicAttribute{
				Optional: true, WriteOnly: true, Sensitive: true,
				MarkdownDescription: "Like `parameters`, for those declared `hidden`, but kept out of plan and state. They are sent on create and when " +
					"`parameters_wo_version` changes; otherwise Heat keeps them. Needs Terraform or OpenTofu 1.11.",
			},
			"parameters_wo_version": schema.StringAttribute{
				Optional: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
				MarkdownDescription: "Any number or text; change it to send `parameters_wo`. After an import the first one is only recorded.",
			},
			"tags": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Tags of up to 80 characters, without commas. The provider's own, which start with `terraform-heat:`, never show here.",
				Validators:          []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(tf.CheckedBy("a tag", stack.CheckTag))},
			},
			"rollback_on_failure": flag(false, "Whether Heat undoes a create or update that fails. Changing only this sends nothing. Default: `false`."),
			"preview":             flag(true, "Whether a plan has Heat validate the change, and warns of the resources that it would replace or delete. Default: `true`."),
			"wait":                flag(true, "Whether an apply waits for a create or update to end. A destroy always waits. Default: `true`."),
			"status":              schema.StringAttribute{Computed: true, MarkdownDescription: "Heat's status, such as `CREATE_COMPLETE`."},
			"outputs": schema.DynamicAttribute{
				Computed: true, MarkdownDescription: "An object of the stack's outputs, each in its own shape. One that fails is null. State holds them, and plans show them.",
			},
			"claim": tf.ClaimAttribute(),
		}),
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, Update: true, Delete: true,
			CreateDescription: "How long a create may take, such as `90m`. Heat gets the same limit, rounded up to minutes. Default: `60m`.",
			UpdateDescription: "The same for an update, with the wait for an action already in progress. Default: `60m`.",
			DeleteDescription: "How long a destroy waits. Default: `60m`.",
		})},
	}
}

func (*Resource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = tf.IdentitySchema("stack")
}
