// Package action holds the action heat_run.
package action

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

const (
	typeName  = "heat_run"
	cannotRun = "Cannot run"
)

// Run is heat_run. Its services are nil during validation.
type Run struct{ *tf.Services }

var _ interface {
	action.ActionWithConfigure
	action.ActionWithValidateConfig
	action.ActionWithModifyPlan
} = (*Run)(nil)

func (*Run) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = typeName
}

func (r *Run) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	r.Services, _ = req.ProviderData.(*tf.Services)
}

func (*Run) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	var config model
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
	}
}

// ModifyPlan refuses what it can before anything is applied. Invoke checks again, when all is known.
func (r *Run) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	var config model
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() || r.Services == nil {
		return
	}
	config.validate(diags)
	config.refuseNullSecrets(diags)
	if diags.HasError() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	scanned := config.PlanRunExtras(ctx, diags)
	_, err := r.turns(ctx, config)
	err = r.Deployer.IgnoreWithheld(ctx, err)
	if errors.Is(err, openstack.ErrSettingsUnknown) || tf.Failed(diags, cannotRun, err) || config.ConfigID.IsUnknown() {
		return
	}
	source, err := config.source(ctx, r.Configs, scanned.Extras)
	if !errors.Is(err, openstack.ErrSettingsUnknown) && !tf.Failed(diags, cannotRun, err) {
		config.request(source, diags)
		config.warnOfMisspellings(source, diags)
	}
}

// turns returns the servers that are known, in order. It fails unless each can take a one-off, so that a wrong id
// does not show only when other servers have had the run.
func (r *Run) turns(ctx context.Context, config model) ([]*turn, error) {
	var turns []*turn
	servers := tf.StringMap(config.Servers)
	for _, label := range slices.Sorted(maps.Keys(servers)) {
		turns = append(turns, &turn{label: terminal.Line(label), serverID: servers[label]})
	}
	if tf.IsSet(config.ServerID) {
		turns = append(turns, &turn{serverID: config.ServerID.ValueString()})
	}
	looking, lookCtx := errgroup.WithContext(ctx)
	looking.SetLimit(fleet.MaxRunsAtOnce)
	for _, turn := range turns {
		looking.Go(func() error {
			_, err := oneoff.Find(lookCtx, r.Nodes.Channels(), turn.serverID)
			return err
		})
	}
	if err := looking.Wait(); err != nil || !tf.IsSet(config.ServerID) {
		return turns, err
	}
	node, err := r.Nodes.Get(ctx, config.ServerID.ValueString())
	if err == nil {
		turns[0].label = terminal.Line(node.Name)
	}
	return turns, err
}
