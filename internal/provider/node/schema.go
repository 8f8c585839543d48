package node

import (
	"context"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// mockString is what `terraform test` and `tofu test` make up for a result of a mocked provider.
var mockString = regexp.MustCompile(`^[a-zA-Z0-9]{4,16}$`)

// checkAgentOrMock is for validation, which runs under mock_provider too. ModifyPlan does not, and refuses the rest.
func checkAgentOrMock(text string) error {
	if mockString.MatchString(text) {
		return nil
	}
	_, err := artifact.ParseRef(text)
	return err
}

func (r *Resource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	secret := func(description string) schema.StringAttribute {
		attribute := tf.FixedString(description)
		attribute.Sensitive = true
		return attribute
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The channel to one machine. Boot the machine with `user_data`, and aim deployments at `id`. " +
			"The node is a container in Swift or RadosGW, or a prefix in an S3 bucket, and URLs signed for it: no credential of yours reaches the machine, and destroying the node revokes it " +
			"and removes the deployments that are left on it.\n\n" +
			"~> State holds `user_data` and `agent_config`. Whoever has either can read and answer this node's runs.",
		Attributes: tf.WithScope(map[string]schema.Attribute{
			"id": tf.FixedString("A random UUID: the `server_id` of the node's deployments."),
			"name": schema.StringAttribute{
				Optional: true, Computed: true, Validators: append(tf.HeatName(), tf.OrElse("name_prefix")),
				MarkdownDescription: "A name of at most 255 characters, unique among the project's nodes. A change renames the node in place.",
			},
			"name_prefix": schema.StringAttribute{
				Optional: true, Validators: append(tf.HeatName(), stringvalidator.UTF8LengthAtMost(heat.MaxNameLength-nameSuffixLength)),
				MarkdownDescription: "Makes a name from this and 10 random characters, for `create_before_destroy`. A killed create of such a node cannot be taken over.",
			},
			"agent": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.CheckedBy("an agent's artifact", checkAgentOrMock)},
				MarkdownDescription: "The `artifact` of data `heat_agent`. Omit it if the image has `heat-agent` on its `PATH`. " +
					"Another architecture replaces the node; any other change reaches the machine only with `upgrade_agent`.",
			},
			"agent_url": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.HTTPURL(), stringvalidator.AlsoRequires(path.MatchRoot("agent"))},
				MarkdownDescription: "Your own mirror of `agent`, whose digest is still checked. Without it the provider stores the agent once per project in the object store.",
			},
			"upgrade_agent": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(false),
				MarkdownDescription: "Have the running machine switch to `agent` whenever that changes. If the new agent does not start, the old one stays and a refresh warns. Default: false.",
			},
			"poll_interval": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(wire.DefaultPollInterval.String()),
				Validators:          []validator.String{tf.DurationBetween(100*time.Millisecond, time.Hour)},
				MarkdownDescription: "How often the idle agent asks for runs, from `100ms` to `1h`. It asks more often just after boot, for five minutes after a run, and before its turn in a rollout. Default: `3s`.",
			},
			"environment": schema.MapAttribute{
				ElementType: types.StringType, Optional: true, Sensitive: true,
				MarkdownDescription: "Variables for the agent's download, the agent and its scripts, such as `https_proxy` and `no_proxy` in either case; at most 4 KiB. " +
					"They are part of `user_data`, so a change replaces the node, and with it the machine. See [Proxies](../guides/agent.md#proxies).",
			},
			"user_data":    secret("A cloud-init part that installs and starts the agent, and that `sh` can run too. It never changes for the life of the node, not even with the provider."),
			"agent_config": secret("The file for `heat-agent run --config`, for a machine without cloud-init."),
			"urls_valid_until": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "With an S3 bucket as the store, a date until which the machine can get runs with no further apply. Each update and each run renews its URLs for 550 days. " +
					"A plan proposes that, in place, when fewer than 370 are left or the access key has changed. Null on Swift and RadosGW, whose URLs do not expire.",
			},
			"claim":     tf.ClaimAttribute(),
			"container": tf.FixedString("The name of the node's container in the object store."),
		}),
	}
}
