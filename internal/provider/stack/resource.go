// Package stack holds the resource, data source and list resource heat_stack, and the data source heat_template.
package stack

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

// Resource is heat_stack.
type Resource struct{ tf.ResourceBase }

var (
	_ resource.ResourceWithConfigure      = (*Resource)(nil)
	_ resource.ResourceWithValidateConfig = (*Resource)(nil)
	_ resource.ResourceWithModifyPlan     = (*Resource)(nil)
	_ resource.ResourceWithIdentity       = (*Resource)(nil)
	_ resource.ResourceWithImportState    = (*Resource)(nil)
	_ resource.ResourceWithMoveState      = (*Resource)(nil)
)

func (*Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_stack"
}

func (r *Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const summary = "Cannot create the stack"
	diags := &resp.Diagnostics
	var plan, config resourceModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() || !r.EnterScope(ctx, &plan.Scope, diags) {
		return
	}
	spec, err := plan.spec(config.ParametersWO)
	if tf.Failed(diags, summary, err) {
		return
	}
	spec.Timeout, spec.TimeoutExact = plan.timeout("create")
	var result *stack.Result
	err = r.Deletes.CreateAfter(ctx, func() (err error) {
		limited, cancel := context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
		result, err = r.Stacks.Create(limited, spec)
		return err
	})
	if result == nil {
		tf.FailedToCreate(diags, summary, "heat_stack", explainInterrupt(ctx, err))
		return
	}
	plan.setResults(*result, diags)
	tf.WritePrivate(ctx, resp.Private, result.Private, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
	diags.Append(resp.Identity.Set(ctx, tf.Identity{ID: plan.ID})...)
	reportEnd(summary, *result, err, diags,
		"The stack is in state as tainted, so the next apply replaces it. To have it updated instead, run `terraform untaint`.")
}

// explainInterrupt replaces the error of a Ctrl-C that came before Heat had accepted anything with one that says so.
func explainInterrupt(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) && errors.Is(err, context.Canceled) && !errors.Is(err, openstack.ErrOutcomeUnknown) {
		return errors.New("interrupted before Heat had accepted the change; apply again to make it")
	}
	return err
}

// reportEnd says how the wait for a create or update ended. Ctrl-C is only a warning, since an error would taint a
// stack that may yet be fine.
func reportEnd(summary string, result stack.Result, err error, diags *diag.Diagnostics, next string) {
	switch {
	case err == nil:
	case errors.Is(err, context.Canceled):
		diags.AddWarning("Stopped waiting for the stack "+result.Name,
			fmt.Sprintf("It was last seen as %s. Heat goes on, and the next apply waits for it.", result.Status))
	default:
		diags.AddError(summary, tf.Describe(err)+"\n\n"+next)
	}
}

func (r *Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state resourceModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.EnterScope(ctx, &state.Scope, diags) {
		return
	}
	result, err := r.refresh(ctx, &state, tf.ReadPrivate[stack.Private](ctx, req.Private, diags), diags)
	diags.Append(resp.Identity.Set(ctx, tf.Identity{ID: state.ID})...)
	if errors.Is(err, openstack.ErrClaimed) {
		warnTakenOver(state, diags)
	}
	gone := errors.Is(err, stack.ErrGone)
	if gone && !state.Template.IsNull() { // Terraform itself reports an import of nothing
		diags.AddWarning(fmt.Sprintf("The stack %s is gone", state.Name.ValueString()), "It was deleted outside Terraform, so it leaves the state.")
	}
	if gone || stack.Deleting(result.Status) {
		r.DeletedStacks.Store(state.Name.ValueString(), true)
	}
	if gone || errors.Is(err, openstack.ErrClaimed) {
		resp.State.RemoveResource(ctx)
	} else if !tf.Failed(diags, "Cannot read the stack", err) {
		tf.WritePrivate(ctx, resp.Private, result.Private, diags)
		diags.Append(resp.State.Set(ctx, state)...)
	}
}

func (r *Resource) refresh(ctx context.Context, state *resourceModel, private stack.Private, diags *diag.Diagnostics) (stack.Result, error) {
	if state.Template.IsNull() { // just imported or moved
		return r.importStack(ctx, state, diags)
	}
	record, err := state.record(private)
	if err != nil {
		return stack.Result{}, err
	}
	result, err := r.Stacks.Refresh(ctx, record)
	if err == nil {
		state.setDefinition(result.Record)
		state.setResults(result, diags)
	}
	return result, err
}

func warnTakenOver(state resourceModel, diags *diag.Diagnostics) {
	diags.AddWarning(fmt.Sprintf("The stack %s has been taken over", state.Name.ValueString()),
		"A later create with the same name and owner has claimed it. The stack is left alone, and this older record of it is dropped.")
}

func (r *Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const summary = "Cannot update the stack"
	diags := &resp.Diagnostics
	var plan, config, state resourceModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.Config.Get(ctx, &config)...)
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.EnterScope(ctx, &plan.Scope, diags) {
		return
	}
	prior, priorErr := state.record(tf.ReadPrivate[stack.Private](ctx, req.Private, diags))
	spec, err := plan.spec(config.ParametersWO)
	if tf.Failed(diags, summary, errors.Join(priorErr, err)) {
		return
	}
	prior.KeepEnvironment = prior.KeepEnvironment && config.Environment.IsNull()
	result := &stack.Result{Record: prior.Recording(spec)}
	if plan.Status.IsUnknown() { // otherwise the plan promised to send nothing
		spec.Timeout, spec.TimeoutExact = plan.timeout("update")
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
		result, err = r.Stacks.Update(ctx, prior, spec)
		if result == nil {
			tf.Failed(diags, summary, explainInterrupt(ctx, err))
			return
		}
		plan.Outputs = state.Outputs
		plan.setResults(*result, diags)
	}
	tf.WritePrivate(ctx, resp.Private, result.Private, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
	diags.Append(resp.Identity.Set(ctx, tf.Identity{ID: plan.ID})...)
	next := "The stack stays in state, and the next apply tries again."
	if result.NeedsReplacing() {
		next = "The stack stays in state, and the next apply replaces it."
	}
	reportEnd(summary, *result, err, diags, next)
}

func (r *Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	const summary = "Cannot delete the stack"
	defer r.Deletes.Begin()()
	diags := &resp.Diagnostics
	var state resourceModel
	diags.Append(req.State.Get(ctx, &state)...)
	if diags.HasError() || !r.EnterScope(ctx, &state.Scope, diags) {
		return
	}
	record, err := state.record(tf.ReadPrivate[stack.Private](ctx, req.Private, diags))
	if tf.Failed(diags, summary, err) {
		return
	}
	timeout, _ := state.timeout("delete")
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = r.Stacks.Delete(ctx, record)
	switch {
	case errors.Is(err, openstack.ErrClaimed):
		warnTakenOver(state, diags)
	case errors.Is(err, context.Canceled):
		diags.AddError("Stopped waiting for the stack "+record.Name, "It stays in state until it is gone. Heat goes on with what it had started.")
	default:
		tf.Failed(diags, summary, err)
	}
}
