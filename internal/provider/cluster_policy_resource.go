package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
)

type clusterPolicyResource struct {
	resourceBase
}

var (
	_ resource.ResourceWithConfigure      = (*clusterPolicyResource)(nil)
	_ resource.ResourceWithValidateConfig = (*clusterPolicyResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*clusterPolicyResource)(nil)
	_ resource.ResourceWithImportState    = (*clusterPolicyResource)(nil)
	_ resource.ResourceWithIdentity       = (*clusterPolicyResource)(nil)
)

func (*clusterPolicyResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_cluster_policy"
}

func (r *clusterPolicyResource) policies() *policy.Manager {
	return policy.NewManager(r.cloud, &r.clusters)
}

func (r *clusterPolicyResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const summary = "Cannot create the cluster policy"
	var model clusterPolicyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	limited, cancel := withTimeout(ctx, model.Timeouts.Create, clusterPolicyTimeout, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	properties, err := goValue(model.Properties)
	if failed(&resp.Diagnostics, summary, err) {
		return
	}
	created, err := r.policies().Create(limited, policy.Wanted{
		Name: model.Name.ValueString(), Type: model.Type.ValueString(), Properties: properties, Bindings: model.bindings(),
	})
	if created == nil {
		failedToCreate(&resp.Diagnostics, summary, "heat_cluster_policy", err)
		return
	}
	model.record(created)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, idIdentity{model.ID})...)
	if failedOnClusters(&resp.Diagnostics, "Cannot attach the cluster policy", err) {
		resp.Diagnostics.AddWarning("The cluster policy is saved as tainted",
			"State holds the policy and the bindings that exist. The next apply replaces it. "+
				"To keep those bindings in force and add only the missing ones, run `terraform untaint` on it first.")
	}
}

func (r *clusterPolicyResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var model clusterPolicyModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, idIdentity{model.ID})...)
	found, err := r.policies().Read(ctx, model.ID.ValueString())
	if openstack.IsNotFound(err) {
		resp.State.RemoveResource(ctx)
	} else if !failed(&resp.Diagnostics, "Cannot read the cluster policy", err) {
		model.record(found)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *clusterPolicyResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var model, prior clusterPolicyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	limited, cancel := withTimeout(ctx, model.Timeouts.Update, clusterPolicyTimeout, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	updated, err := r.policies().Update(limited, model.ID.ValueString(), model.Name.ValueString(), model.bindings())
	if updated != nil {
		model.record(updated, prior.bindings()...)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, idIdentity{model.ID})...)
	failedOnClusters(&resp.Diagnostics, "Cannot update the cluster policy", err)
}

func (r *clusterPolicyResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var model clusterPolicyModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	limited, cancel := withTimeout(ctx, model.Timeouts.Delete, clusterPolicyTimeout, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	left, err := r.policies().Delete(limited, model.ID.ValueString())
	if failedOnClusters(&resp.Diagnostics, "Cannot delete the cluster policy", err) && left != nil {
		model.record(left)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *clusterPolicyResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, err := r.policies().FindID(ctx, importID(ctx, req, &resp.Diagnostics))
	if !failed(&resp.Diagnostics, "Cannot import the cluster policy", err) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), id)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, idIdentity{types.StringValue(id)})...)
	}
}

// failedOnClusters is failed with a diagnostic for each cluster that had an error.
func failedOnClusters(diags *diag.Diagnostics, summary string, err error) bool {
	problems, ok := errors.AsType[policy.ClusterErrors](err)
	if !ok {
		return failed(diags, summary, err)
	}
	for _, problem := range problems {
		failed(diags, summary, problem)
	}
	return true
}
