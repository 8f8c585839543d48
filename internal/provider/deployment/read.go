package deployment

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func (r *Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	diags := &resp.Diagnostics
	var model resourceModel
	diags.Append(req.State.Get(ctx, &model)...)
	known := tf.ReadPrivate[deploymentPrivate](ctx, req.Private, diags)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	deployed, err := r.read(ctx, &model, known)
	if errors.Is(err, deployment.ErrGone) {
		resp.State.RemoveResource(ctx)
		return
	}
	if err != nil {
		tf.Failed(diags, "Cannot read the deployment", err)
		return
	}
	deployed.KeepFromState(known.Due, model.Drift.ValueString())
	model.reportRefresh(diags, deployed)
	model.takeRefresh(deployed)
	model.Claim = types.StringValue(tf.CheckClaim(diags, "deployment", deployed.Name, model.Claim.ValueString(), deployed.Claim))
	diags.Append(resp.State.Set(ctx, model)...)

	private := privateOf(deployed)
	private.TakenOver = deployed.Claim != "" && deployed.Claim != model.Claim.ValueString()
	private.OtherFiles = model.FilesSHA256.ValueString() != deployed.Files
	tf.WritePrivate(ctx, resp.Private, private, diags)
	r.Refreshed.Store(deployed.ID, true)
}

// wasRefreshed reports whether this provider block has read the deployment since it was configured.
func (r *Resource) wasRefreshed(state resourceModel) bool {
	if r.Services == nil {
		return false
	}
	_, found := r.Refreshed.Load(state.ID.ValueString())
	return found
}

// read also brings the model's script up to date, which takes requests only if that has changed.
func (r *Resource) read(ctx context.Context, model *resourceModel, private deploymentPrivate) (*deployment.Deployment, error) {
	ref := model.ref()
	ref.ResultVersion = private.ResultVersion
	isImport := model.ServerID.IsNull()
	if isImport { // its id may be a name
		found, err := r.Deployer.Find(ctx, ref.ID)
		if err != nil {
			return nil, err
		}
		ref = found
	}
	deployed, err := r.Deployer.Read(ctx, ref)
	if err != nil {
		return nil, err
	}
	if deployed.InlineDigest != private.InlineDigest {
		if err := r.readInline(ctx, &model.runArguments, deployed); err != nil {
			return nil, err
		}
	}
	if isImport {
		model.FileResults = tf.StoredFileResults(deployed.Files)
	}
	return deployed, nil
}

func (m *resourceModel) takeRefresh(deployed *deployment.Deployment) {
	before := m.runResults
	diff := deployment.Diff(deployment.Current{Arguments: m.arguments()}, deployment.Desired{Arguments: deployed.Arguments})
	m.refresh(deployed.Arguments)
	m.ServerID = refreshedID(m.ServerID, deployed.ServerID)
	m.InstanceID = refreshedID(m.InstanceID, deployed.InstanceID)
	m.takeOutcome(deployed)
	if deployed.ResultUnchanged {
		m.runResults = before
	}
	if tf.IsSet(before.KeyFingerprint) && !diff.ReleasesKey {
		m.KeyFingerprint = before.KeyFingerprint // the pin is the state's, not Heat's
	}
}

// refreshedID keeps the state's spelling of an id, in which case means nothing.
func refreshedID(state types.String, stored string) types.String {
	if strings.EqualFold(state.ValueString(), stored) {
		return state
	}
	return tf.OptionalString(stored)
}
