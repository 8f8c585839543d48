package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

type stackResource struct{ resourceBase }

var (
	_ resource.ResourceWithConfigure      = (*stackResource)(nil)
	_ resource.ResourceWithValidateConfig = (*stackResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*stackResource)(nil)
	_ resource.ResourceWithIdentity       = (*stackResource)(nil)
	_ resource.ResourceWithImportState    = (*stackResource)(nil)
	_ resource.ResourceWithMoveState      = (*stackResource)(nil)
)

func (s *services) stacks() stack.Manager {
	return stack.Manager{Heat: s.heat, Owner: s.owner, Claims: &s.stackClaims, Names: &s.stackNames}
}

func (*stackResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_stack"
}

func (r *stackResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const summary = "Cannot create the stack"
	diags := &resp.Diagnostics
	var plan, config stackModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	if diags.Append(req.Config.Get(ctx, &config)...); diags.HasError() || !r.enterScope(ctx, &plan.scopeModel, diags) {
		return
	}
	spec, err := plan.spec(config.ParametersWO)
	if failed(diags, summary, err) {
		return
	}
	spec.Timeout, spec.TimeoutExact = plan.timeout("create")
	ctx, cancel := context.WithTimeout(ctx, spec.Timeout)
	defer cancel()
	result, err := r.stacks().Create(ctx, spec)
	if result == nil {
		failedToCreate(diags, summary, "heat_stack", stackNotSent(ctx, err))
		return
	}
	plan.setResults(*result, diags)
	writePrivate(ctx, resp.Private, result.Memory, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
	diags.Append(resp.Identity.Set(ctx, idIdentity{plan.ID})...)
	reportStackEnd(summary, *result, err, diags,
		"The stack is in state as tainted, so the next apply replaces it. To have it updated instead, run `terraform untaint`.")
}

// stackNotSent words a Ctrl-C that came before Heat had accepted anything.
func stackNotSent(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) && errors.Is(err, context.Canceled) && !errors.Is(err, openstack.ErrOutcomeUnknown) {
		return errors.New("interrupted before Heat had accepted the change; apply again to make it")
	}
	return err
}

// reportStackEnd only warns after Ctrl-C, since an error would taint a stack that may yet be fine.
func reportStackEnd(summary string, result stack.Result, err error, diags *diag.Diagnostics, next string) {
	switch {
	case err == nil:
	case errors.Is(err, context.Canceled):
		diags.AddWarning("Stopped waiting for the stack "+result.Name,
			fmt.Sprintf("It was last seen as %s. Heat goes on, and the next apply waits for it.", result.Status))
	default:
		diags.AddError(summary, describe(err)+"\n\n"+next)
	}
}

func (r *stackResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state stackModel
	if diags.Append(req.State.Get(ctx, &state)...); diags.HasError() || !r.enterScope(ctx, &state.scopeModel, diags) {
		return
	}
	result, err := r.refresh(ctx, &state, readPrivate[stack.Memory](ctx, req.Private, diags), diags)
	diags.Append(resp.Identity.Set(ctx, idIdentity{state.ID})...)
	if errors.Is(err, openstack.ErrClaimed) {
		warnStackIsAnothers(state, diags)
	}
	if errors.Is(err, stack.ErrGone) || errors.Is(err, openstack.ErrClaimed) {
		resp.State.RemoveResource(ctx)
	} else if !failed(diags, "Cannot read the stack", err) {
		writePrivate(ctx, resp.Private, result.Memory, diags)
		diags.Append(resp.State.Set(ctx, state)...)
	}
}

func (r *stackResource) refresh(ctx context.Context, state *stackModel, memory stack.Memory, diags *diag.Diagnostics) (stack.Result, error) {
	if state.Template.IsNull() { // just imported or moved
		return r.importStack(ctx, state, diags)
	}
	record, err := state.record(memory)
	if err != nil {
		return stack.Result{}, err
	}
	result, err := r.stacks().Refresh(ctx, record)
	if err == nil {
		state.setDefinition(result.Record)
		state.setResults(result, diags)
	}
	return result, err
}

func warnStackIsAnothers(state stackModel, diags *diag.Diagnostics) {
	diags.AddWarning(fmt.Sprintf("The stack %s has been taken over", state.Name.ValueString()),
		"A later create with the same name and owner has claimed it. The stack is left alone, and this older record of it is dropped.")
}

func (r *stackResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const summary = "Cannot update the stack"
	diags := &resp.Diagnostics
	var plan, config, state stackModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.Append(req.State.Get(ctx, &state)...); diags.HasError() || !r.enterScope(ctx, &plan.scopeModel, diags) {
		return
	}
	prior, priorErr := state.record(readPrivate[stack.Memory](ctx, req.Private, diags))
	spec, err := plan.spec(config.ParametersWO)
	if failed(diags, summary, errors.Join(priorErr, err)) {
		return
	}
	prior.KeepEnvironment = prior.KeepEnvironment && config.Environment.IsNull()
	result := &stack.Result{Record: prior.Recording(spec)}
	if plan.Status.IsUnknown() { // otherwise the plan promised to send nothing
		spec.Timeout, spec.TimeoutExact = plan.timeout("update")
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
		if result, err = r.stacks().Update(ctx, prior, spec); result == nil {
			failed(diags, summary, stackNotSent(ctx, err))
			return
		}
		plan.Outputs = state.Outputs
		plan.setResults(*result, diags)
	}
	writePrivate(ctx, resp.Private, result.Memory, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
	diags.Append(resp.Identity.Set(ctx, idIdentity{plan.ID})...)
	next := "The stack stays in state, and the next apply tries again."
	if result.NeedsReplacing() {
		next = "The stack stays in state, and the next apply replaces it."
	}
	reportStackEnd(summary, *result, err, diags, next)
}

func (r *stackResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	const summary = "Cannot delete the stack"
	diags := &resp.Diagnostics
	var state stackModel
	if diags.Append(req.State.Get(ctx, &state)...); diags.HasError() || !r.enterScope(ctx, &state.scopeModel, diags) {
		return
	}
	record, err := state.record(readPrivate[stack.Memory](ctx, req.Private, diags))
	if failed(diags, summary, err) {
		return
	}
	timeout, _ := state.timeout("delete")
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch err := r.stacks().Delete(ctx, record); {
	case errors.Is(err, openstack.ErrClaimed):
		warnStackIsAnothers(state, diags)
	case errors.Is(err, context.Canceled):
		diags.AddError("Stopped waiting for the stack "+record.Name, "It stays in state until it is gone. Heat goes on with what it had started.")
	default:
		failed(diags, summary, err)
	}
}
