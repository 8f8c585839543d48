package action

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const (
	defaultBatchSize = 10
	defaultTimeout   = 30 * time.Minute
	// shortestTimeout leaves an agent that polls at its usual pace time to start the run.
	shortestTimeout = 10 * time.Second
	longestTimeout  = 30 * 24 * time.Hour
)

func (*Run) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	anID := stringvalidator.LengthBetween(1, heat.MaxServerIDLength)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a script or a software config once on one node or many, and shows its output as it comes. It changes no deployment, " +
			"and leaves nothing in state, Heat or the object store. Needs Terraform 1.14.1. See [One-off commands](../guides/one-off-commands.md).",
		Attributes: tf.WithRunExtras(map[string]schema.Attribute{
			"server_id": schema.StringAttribute{
				Optional: true, Validators: []validator.String{anID},
				MarkdownDescription: "The id of a `heat_node`, whose name then leads each line. Give this or `servers`.",
			},
			"servers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				Validators: []validator.Map{
					mapvalidator.SizeAtMost(fleet.MaxServers), mapvalidator.NoNullValues(), mapvalidator.KeysAre(tf.HeatName()...), mapvalidator.ValueStringsAre(anID),
				},
				MarkdownDescription: fmt.Sprintf("Up to %d servers: a label of your choice to the id of a `heat_node`. They take their turns in the order of their labels.", fleet.MaxServers),
			},
			"config_id": schema.StringAttribute{
				Optional: true, Validators: []validator.String{anID},
				MarkdownDescription: "The software config to run. It sees `UPDATE` as `deploy_action`, and a component config runs its entry for `UPDATE`. Give this or `script`.",
			},
			"script": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.OrElse("config_id"), stringvalidator.LengthAtLeast(1)},
				MarkdownDescription: "The script to run, as in a config of the group `script`. Each output file that it writes is an output. With its inputs it may take 1 MiB.",
			},
			"input_values": schema.DynamicAttribute{
				Optional:            true,
				MarkdownDescription: "An object of values for the inputs. In the output, a value of 8 bytes or more shows as `${name}`, as it may be sensitive.",
			},
			"secret_inputs_wo": schema.DynamicAttribute{
				Optional: true, WriteOnly: true,
				MarkdownDescription: "An object of input values that only the machines can read, which may be ephemeral. They are sealed to each machine's key, and show as `***`. " +
					"A saved plan holds each value that is not ephemeral. A null, at any depth, is refused.",
			},
			"batch_size": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(1, fleet.MaxServers)},
				MarkdownDescription: fmt.Sprintf("How many servers make a batch, from 1 to %d. A batch starts when the one before it has ended. "+
					"Of a large batch, %d run at a time. Default: %d.", fleet.MaxServers, fleet.MaxRunsAtOnce, defaultBatchSize),
			},
			"max_failures": schema.Int64Attribute{
				Optional: true, Validators: []validator.Int64{int64validator.Between(0, fleet.MaxServers)},
				MarkdownDescription: fmt.Sprintf("How many servers may fail, from 0 to %d. Up to that many give a warning. One more fails the action, and no further server is tried. Default: 0.", fleet.MaxServers),
			},
			"timeout": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.DurationBetween(shortestTimeout, longestTimeout)},
				MarkdownDescription: "How long each server has, from its turn, to boot, pick up the run and finish it; then the run is cancelled and counts as failed. The upload of `files`, before the first turn, has as long again. From `10s` to `720h`. Default: `30m`.",
			},
		}),
	}
}
