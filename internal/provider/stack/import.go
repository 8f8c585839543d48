package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

// ImportState finds the id. Read, which follows, fills in the rest.
func (r *Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	nameOrID, state := tf.ImportID(ctx, req, diags), emptyModel()
	if diags.HasError() || !r.EnterScope(ctx, &state.Scope, diags) {
		return
	}
	found, err := r.Stacks.Find(ctx, nameOrID)
	if tf.Failed(diags, "Cannot import the stack", err) {
		return
	}
	state.ID, state.Name = types.StringValue(found.ID), types.StringValue(found.Name)
	diags.Append(resp.State.Set(ctx, state)...)
	diags.Append(resp.Identity.Set(ctx, tf.Identity{ID: state.ID})...)
}

// importStack fills in a state that only says which stack it is. After a moved block, its id may be a name.
func (r *Resource) importStack(ctx context.Context, state *resourceModel, diags *diag.Diagnostics) (stack.Result, error) {
	found, err := r.Stacks.Find(ctx, state.ID.ValueString())
	if err != nil {
		return stack.Result{}, err
	}
	result, err := r.Stacks.Import(ctx, found.StackRef)
	if err != nil {
		return result, err
	}
	state.setImported(result, diags)
	if result.Status.Failed() {
		diags.AddWarning(fmt.Sprintf("The stack %s is %s", result.Name, result.Status),
			"It is taken as it is. Nothing is sent to Heat until the configuration differs from it; `terraform apply -replace` makes it anew.\n\n"+
				"Heat's reason: "+result.Failure)
	}
	return result, nil
}

func (*Resource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromOpenStackStack}}
}

// moveFromOpenStackStack converts the state of an openstack_orchestration_stack_v1. It keeps only what locates the stack,
// and Read fetches the rest: that state has asterisks for hidden parameters, defaults among the parameters, and no files.
func moveFromOpenStackStack(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	// Some releases of OpenTofu send only the last part of the address.
	if req.SourceTypeName != "openstack_orchestration_stack_v1" || req.SourceSchemaVersion != 0 ||
		path.Base(req.SourceProviderAddress) != "openstack" || req.SourceRawState == nil {
		return
	}
	var source struct{ ID, Name, Region string }
	err := json.Unmarshal(req.SourceRawState.JSON, &source)
	if err == nil && source.ID == "" {
		err = errors.New("its state has no id")
	}
	if tf.Failed(&resp.Diagnostics, "Cannot move the stack", err) {
		return
	}
	state := emptyModel()
	state.ID, state.Name, state.Region = types.StringValue(source.ID), types.StringValue(source.Name), tf.OptionalString(source.Region)
	resp.Diagnostics.Append(resp.TargetState.Set(ctx, state)...)
}
