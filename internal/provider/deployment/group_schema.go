package deployment

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const (
	defaultBatchSize = 10
	defaultPause     = "0s"
	longestPause     = 24 * time.Hour
)

// memberResultAttributes are a single deployment's results but for the sensitive outputs, which have a map of their own.
func memberResultAttributes() map[string]schema.Attribute {
	attributes := runResultAttributes()
	delete(attributes, "sensitive_outputs")
	attributes["id"] = schema.StringAttribute{Computed: true, MarkdownDescription: "The deployment's id in Heat; null if the server has none."}
	attributes["status"] = schema.StringAttribute{
		Computed: true, MarkdownDescription: "`COMPLETE`, `FAILED` or `IN_PROGRESS`, as in Heat, or `NOT_STARTED` if the server has no deployment.",
	}
	return attributes
}

func (r *GroupResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := tf.WithScope(map[string]schema.Attribute{
		"id": tf.FixedString("A random UUID, which identifies the group's deployments in Heat."),
		"servers": schema.MapAttribute{
			Required: true, ElementType: types.StringType,
			Validators: []validator.Map{
				mapvalidator.SizeAtMost(fleet.MaxServers), mapvalidator.NoNullValues(),
				mapvalidator.KeysAre(tf.HeatName()...), mapvalidator.ValueStringsAre(serverIDValidator()),
			},
			MarkdownDescription: fmt.Sprintf("Up to %d servers: a label of your choice to the id of a `heat_node`, or of a server in a Heat stack. ", fleet.MaxServers) +
				"They take their turns in the order of their labels. A new server runs CREATE, a removed one DELETE, and a new label nothing.",
		},
		"instance_ids": schema.MapAttribute{
			Optional: true, ElementType: types.StringType, Validators: []validator.Map{mapvalidator.ValueStringsAre(tf.HeatName()...)},
			MarkdownDescription: "A label of `servers` to the machine's id as cloud-init knows it, which on Nova is the server's. It makes the group wait for the machine, " +
				"keeps other machines with the same user data from taking the run, and redoes that one deployment when the machine is replaced.",
		},
		"server_input_values": schema.DynamicAttribute{
			Optional: true,
			MarkdownDescription: "A label of `servers` to an object of input values for that server alone. Each takes the place of the one in `input_values`, unless it is null. " +
				"A change runs UPDATE only where a value differs.",
		},
		"batch_size": schema.Int64Attribute{
			Optional: true, Computed: true, Default: int64default.StaticInt64(defaultBatchSize),
			Validators: []validator.Int64{int64validator.Between(1, fleet.MaxServers)},
			MarkdownDescription: fmt.Sprintf("How many servers make a batch, from 1 to %d. A batch starts when the one before it has ended. "+
				"Of a large batch, %d run at a time. Default: %d.", fleet.MaxServers, fleet.MaxRunsAtOnce, defaultBatchSize),
		},
		"pause": schema.StringAttribute{
			Optional: true, Computed: true, Default: stringdefault.StaticString(defaultPause),
			Validators:          []validator.String{tf.DurationBetween(0, longestPause)},
			MarkdownDescription: "How long to wait between two batches, up to `24h`. Default: `0s`.",
		},
		"max_failures": schema.Int64Attribute{
			Optional: true, Computed: true, Default: int64default.StaticInt64(0),
			Validators: []validator.Int64{int64validator.Between(0, fleet.MaxServers)},
			MarkdownDescription: fmt.Sprintf("How many servers may fail in one apply, from 0 to %d. Up to that many give a warning, and the next apply tries them again. "+
				"One more stops the rollout with an error. Default: 0.", fleet.MaxServers),
		},
		"before_each": stepAttribute("A script that runs before each run on a server, such as one that takes it out of a load balancer. " +
			"If it fails, the server is left untouched and counts as failed."),
		"after_each": stepAttribute("A script that runs once a server's CREATE or UPDATE has succeeded, such as one that puts it back. " +
			"If an apply does not get that far, a later one runs it."),
		"results": schema.MapNestedAttribute{
			Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: memberResultAttributes()},
			MarkdownDescription: "What each server's latest run gave, by label. Those that a change cannot touch stay known in the plan. " +
				"`stdout` and `stderr` are sensitive, so an output that is not takes single attributes, such as `status` or `outputs`.",
		},
		"outputs": schema.MapAttribute{
			Computed: true, ElementType: textMapType,
			MarkdownDescription: "Each server's outputs, by label and then by name. A server whose run has failed, or has not ended, may have none.",
		},
		"sensitive_outputs": schema.MapAttribute{
			Computed: true, Sensitive: true, ElementType: textMapType,
			MarkdownDescription: "The outputs declared `sensitive`, by label and then by name. They are masked in `results` and in errors.",
		},
		"remaining": schema.MapAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The labels on which the next apply has work left, each with a reason such as `failed`, `outdated`, `drifted`, `rolled back` or `after_each pending`. Empty when the rollout is complete.",
		},
	})
	maps.Copy(attributes, runArgumentAttributes())
	const limits = " From `1s` to `720h`. Default: `30m`."
	resp.Schema = schema.Schema{
		MarkdownDescription: "Puts files on many servers and runs a script or a software config there, batch by batch, and stops when too many fail. The next apply runs only what is left. " +
			"No change of its arguments replaces the group. See [Fleets](../guides/fleets.md).\n\n" +
			"~> State holds the input values and each server's `stdout`, `stderr` and outputs, sensitive ones too. " +
			"Every reader of the project can see the input values, plain outputs and the end of each stream in Heat. Pass secrets in `secret_inputs_wo`.",
		Attributes: attributes,
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, Update: true, Delete: true,
			CreateDescription: "How long each server has in the first rollout, from its turn, to boot, pick up the run and finish it; then that run is cancelled and counts as failed. " +
				"The upload of files does not count, and the rollout as a whole has no limit of its own." + limits,
			UpdateDescription: "The same for each server in later rollouts, new servers included." + limits,
			DeleteDescription: "The same for each server's DELETE, which is skipped with a warning if [the machine is gone](../guides/deployments.md#delete-on-a-machine-that-is-gone)." + limits,
		})},
	}
}
