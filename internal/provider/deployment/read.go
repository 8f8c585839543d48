package deployment

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func (r *Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	var model resourceModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	before, known := model, tf.ReadPrivate[deploymentPrivate](ctx, req.Private, &resp.Diagnostics)
	deployed, err := r.read(ctx, &model, known)
	if errors.Is(err, deployment.ErrGone) {
		resp.State.RemoveResource(ctx)
		return
	}
	if tf.Failed(&resp.Diagnostics, "Cannot read the deployment", err) {
		return
	}
	model.ID, model.Drift = types.StringValue(deployed.ID), tf.OptionalString(deployed.Drift)
	model.refresh(deployed.Arguments)
	model.ServerID, model.InstanceID, model.runResults = types.StringValue(deployed.ServerID), tf.OptionalString(deployed.InstanceID), resultsOf(deployed)
	if deployed.ResultUnchanged {
		model.runResults = before.runResults
	}
	if tf.IsSet(before.KeyFingerprint) && !model.acceptsNewKey(before.runArguments) {
		model.KeyFingerprint = before.KeyFingerprint // the pin is the state's, not Heat's
	}
	if before.Status.ValueString() == heat.DeploymentInProgress && deployed.Failure != "" {
		resp.Diagnostics.AddWarning("The deployment failed while nothing was waiting for it", deployed.Failure+"\n\nThe next apply tries again.")
	}
	model.Claim = types.StringValue(tf.CheckClaim(&resp.Diagnostics, "deployment", deployed.Name, model.Claim.ValueString(), deployed.Claim))
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	private := privateOf(deployed)
	private.TakenOver = deployed.Claim != "" && deployed.Claim != model.Claim.ValueString()
	private.OtherFiles = model.FilesSHA256.ValueString() != deployed.Files
	tf.WritePrivate(ctx, resp.Private, private, &resp.Diagnostics)
}

// read also brings the model's script up to date, which takes requests only if that has changed.
func (r *Resource) read(ctx context.Context, model *resourceModel, private deploymentPrivate) (deployed *deployment.Deployment, err error) {
	ref := model.ref()
	ref.ResultVersion = private.ResultVersion
	if model.ServerID.IsNull() { // an import, which may give a name
		if ref, err = r.Deployer.Find(ctx, ref.ID); err != nil {
			return nil, err
		}
	}
	if deployed, err = r.Deployer.Read(ctx, ref); err == nil && deployed.InlineDigest != private.InlineDigest {
		err = r.readInline(ctx, &model.runArguments, deployed)
	}
	if err == nil && model.ServerID.IsNull() {
		model.FileResults = tf.StoredFileResults(deployed.Files)
	}
	return deployed, err
}
