package senlin

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const (
	defaultTimeout = 20 * time.Minute
	// maxBindings is ten times a project's default quota of clusters.
	maxBindings = 1000
)

func (*PolicyResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const timeoutText = "How long to wait for locked clusters and for Senlin's actions, such as `30s` or `1h`. Defaults to `20m`."
	resp.Schema = schema.Schema{
		MarkdownDescription: "A Senlin policy and the clusters that it is attached to. An apply ends when Senlin has really attached or detached it.",
		Attributes: tf.WithScope(map[string]schema.Attribute{
			"id": tf.FixedString("The policy's id."),
			"name": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "A name that no other policy in the project has: up to 255 ASCII letters, digits, Chinese characters and `._~-`. " +
					"A change renames the policy in place.",
				Validators: []validator.String{tf.CheckedBy("a name that Senlin accepts", senlin.CheckName)},
			},
			"type": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "The policy type with its version, such as `senlin.policy.scaling-1.0`. A change replaces the policy.",
				Validators: []validator.String{tf.CheckedBy("a policy type with its version", func(text string) error {
					_, err := senlin.NewSpec(text, nil)
					return err
				})},
				PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
			"properties": schema.DynamicAttribute{
				// Computed lets a plan keep the old spelling when the argument is added or removed.
				Optional: true, Computed: true,
				MarkdownDescription: "An object of the type's properties, up to 1 MiB as JSON. The plan checks it against the cloud's schema. " +
					"Null means absent. A change replaces the policy, unless it only spells out a default or spells a number another way.",
			},
		}),
		Blocks: map[string]schema.Block{
			"binding": schema.SetNestedBlock{
				MarkdownDescription: "A cluster to attach the policy to; up to 1000, in any order. The policy is detached from every other cluster.",
				Validators:          []validator.Set{setvalidator.SizeAtMost(maxBindings)},
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"cluster": schema.StringAttribute{
						Required: true, MarkdownDescription: "The cluster's name or whole id.",
						Validators: []validator.String{stringvalidator.UTF8LengthBetween(1, senlin.MaxNameLength)},
					},
					"enabled": schema.BoolAttribute{
						Optional: true, Computed: true,
						MarkdownDescription: "Whether the cluster obeys the policy. Defaults to `true`. A change does not detach the policy.",
					},
				}},
			},
			"timeouts": timeouts.Block(ctx, timeouts.Opts{
				Create: true, Update: true, Delete: true,
				CreateDescription: timeoutText, UpdateDescription: timeoutText, DeleteDescription: timeoutText,
			}),
		},
	}
}

func (*PolicyResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = tf.IdentitySchema("policy")
}
