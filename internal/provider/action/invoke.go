package action

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func (r *Run) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	var config model
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() {
		return
	}
	config.validate(diags)
	config.refuseNullSecrets(diags)
	if diags.HasError() {
		return
	}
	preparing, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	scanned := config.ApplyRunExtras(preparing, diags)
	turns, err := r.turns(preparing, config)
	if tf.Failed(diags, cannotRun, err) || diags.HasError() {
		return
	}
	source, err := config.source(preparing, r.Configs, scanned.Extras)
	if tf.Failed(diags, cannotRun, err) {
		return
	}
	request := config.request(source, diags)
	if diags.HasError() {
		return
	}
	if len(turns) == 0 { // not an error, as a fleet may have been scaled to nothing
		diags.AddWarning("Nothing was run", "servers is empty. -invoke creates no resources, so if the nodes do not exist yet, apply first.")
		return
	}
	request.FilesOwner = filestore.ActionOwner(filesLifetime(request.Timeout, len(turns)))
	defer r.removeFiles(ctx, request)
	err = r.storeFiles(ctx, request, scanned.Set, config.ConfigID.ValueString(), turns)
	if err == nil && scanned.Set == nil {
		err = r.checkAgentsKnowFiles(ctx, request, turns)
	}
	if !tf.Failed(diags, cannotRun, err) {
		r.runAll(ctx, request, config.pace(), turns, resp)
	}
}

// runAll gives each server its turn, and tells Terraform how that went.
func (r *Run) runAll(ctx context.Context, request oneoff.Request, pace fleet.Pace, turns []*turn, resp *action.InvokeResponse) {
	ctx, release := untilCtrlC(ctx)
	defer release()
	out := newScreen(ctx, resp.SendProgress)
	summary := summary{turns: turns, content: request.Content, maxFailures: pace.MaxFailures}
	pace.Each(ctx, len(turns), func(ctx context.Context, i int) (failed bool) {
		turn, request, began := turns[i], request, time.Now()
		request.ServerID, request.Observer = turn.serverID, &observer{screen: out, label: turn.label}
		outcome, err := oneoff.Run(ctx, r.Nodes.Channels(), request)
		summary.note(turn, ending{outcome, err, time.Since(began)})
		return turn.failure != ""
	})
	out.show(summary.closingLines())
	out.close()
	summary.diagnose(ctx.Err() != nil, &resp.Diagnostics)
}
