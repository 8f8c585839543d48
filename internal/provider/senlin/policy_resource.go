// Package senlin holds the resource heat_cluster_policy and the data source heat_cluster.
package senlin

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// PolicyResource is heat_cluster_policy.
type PolicyResource struct{ tf.ResourceBase }

var (
	_ resource.ResourceWithConfigure      = (*PolicyResource)(nil)
	_ resource.ResourceWithValidateConfig = (*PolicyResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*PolicyResource)(nil)
	_ resource.ResourceWithImportState    = (*PolicyResource)(nil)
	_ resource.ResourceWithIdentity       = (*PolicyResource)(nil)
)

func (*PolicyResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_cluster_policy"
}

func (r *PolicyResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const summary = "Cannot create the cluster policy"
	var model policyModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	properties, err := tf.GoValue(model.Properties)
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	wanted := policy.Wanted{Name: model.Name.ValueString(), Type: model.Type.ValueString(), Properties: properties, Bindings: model.bindings()}
	var created *policy.Policy
	err = r.Deletes.CreateAfter(ctx, func() (err error) {
		limited, cancel := tf.WithTimeout(ctx, model.Timeouts.Create, defaultTimeout, &resp.Diagnostics)
		defer cancel()
		created, err = r.Policies.Create(limited, wanted)
		return err
	})
	if created == nil {
		tf.FailedToCreate(&resp.Diagnostics, summary, "heat_cluster_policy", err)
		return
	}
	model.setFrom(created)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, tf.Identity{ID: model.ID})...)
	if failedOnClusters(&resp.Diagnostics, "Cannot attach the cluster policy", err) {
		resp.Diagnostics.AddWarning("The cluster policy is saved as tainted",
			"State holds the policy and the bindings that exist. The next apply replaces it. "+
				"To keep those bindings in force and add only the missing ones, run `terraform untaint` on it first.")
	}
}

func (r *PolicyResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var model policyModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, tf.Identity{ID: model.ID})...)
	found, err := r.Policies.Read(ctx, model.ID.ValueString())
	if openstack.IsNotFound(err) {
		resp.State.RemoveResource(ctx)
	} else if !tf.Failed(&resp.Diagnostics, "Cannot read the cluster policy", err) {
		model.setFrom(found)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *PolicyResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var model, prior policyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &prior)...)
	limited, cancel := tf.WithTimeout(ctx, model.Timeouts.Update, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	updated, err := r.Policies.Update(limited, model.ID.ValueString(), model.Name.ValueString(), model.bindings())
	if updated != nil {
		model.setFrom(updated, prior.bindings()...)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, tf.Identity{ID: model.ID})...)
	failedOnClusters(&resp.Diagnostics, "Cannot update the cluster policy", err)
}

func (r *PolicyResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer r.Deletes.Begin()()
	var model policyModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	limited, cancel := tf.WithTimeout(ctx, model.Timeouts.Delete, defaultTimeout, &resp.Diagnostics)
	defer cancel()
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	left, err := r.Policies.Delete(limited, model.ID.ValueString())
	if failedOnClusters(&resp.Diagnostics, "Cannot delete the cluster policy", err) && left != nil {
		model.setFrom(left)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *PolicyResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, err := r.Policies.FindID(ctx, tf.ImportID(ctx, req, &resp.Diagnostics))
	if !tf.Failed(&resp.Diagnostics, "Cannot import the cluster policy", err) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), id)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, tf.Identity{ID: types.StringValue(id)})...)
	}
}

// failedOnClusters is like tf.Failed, but adds a diagnostic for each cluster that had an error.
func failedOnClusters(diags *diag.Diagnostics, summary string, err error) bool {
	problems, ok := errors.AsType[policy.ClusterErrors](err)
	if !ok {
		return tf.Failed(diags, summary, err)
	}
	for _, problem := range problems {
		tf.Failed(diags, summary, problem)
	}
	return true
}
