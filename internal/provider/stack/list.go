package stack

import (
	"context"
	"errors"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

// ListResource is heat_stack in `terraform query`.
type ListResource struct{ tf.ResourceBase }

var _ list.ListResourceWithConfigure = (*ListResource)(nil)

type listModel struct {
	Name   types.String `tfsdk:"name"`
	Tags   []string     `tfsdk:"tags"`
	Status types.String `tfsdk:"status"`
}

var statusForm = regexp.MustCompile(`^((CREATE|UPDATE|DELETE|ROLLBACK|SUSPEND|RESUME|CHECK|ADOPT|SNAPSHOT|RESTORE|INIT)_)?(IN_PROGRESS|COMPLETE|FAILED)$`)

func (*ListResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_stack"
}

func (*ListResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds the project's stacks, oldest first, for `terraform query`. Nested stacks are left out.",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{
				Optional: true, MarkdownDescription: "Only the stack with this name.",
				Validators: []validator.String{tf.CheckedBy("a stack name", stack.CheckName)},
			},
			"tags": schema.ListAttribute{
				Optional: true, ElementType: types.StringType, MarkdownDescription: "Only stacks that have all of these tags.",
				Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(tf.CheckedBy("a tag", stack.CheckTagText))},
			},
			"status": schema.StringAttribute{
				Optional: true, MarkdownDescription: "Only stacks with this status: a whole one such as `UPDATE_FAILED`, or `COMPLETE`, `FAILED` or `IN_PROGRESS`.",
				Validators: []validator.String{stringvalidator.RegexMatches(statusForm, "must be a status such as CREATE_COMPLETE or FAILED")},
			},
		},
	}
}

func (l *ListResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var config listModel
	var scope tf.Scope
	diags := req.Config.Get(ctx, &config)
	if diags.HasError() || !l.EnterScope(ctx, &scope, &diags) {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	filter := heat.StackFilter{Name: config.Name.ValueString(), Tags: config.Tags, Status: config.Status.ValueString()}
	stream.Results = func(push func(list.ListResult) bool) {
		var count int64
		for found, err := range l.Heat.ListStacks(ctx, filter) {
			result := req.NewListResult(ctx)
			if err == nil {
				err = l.fillResult(ctx, found, scope, req.IncludeResource, &result)
			}
			if errors.Is(err, stack.ErrGone) || stack.Deleted(found.Status) {
				continue
			}
			var problems diag.Diagnostics
			if tf.Failed(&problems, "Cannot list the stacks", err) {
				push(list.ListResult{Diagnostics: problems})
				return
			}
			count++
			if !push(result) || count == req.Limit {
				return
			}
		}
	}
}

func (l *ListResource) fillResult(ctx context.Context, found heat.Stack, scope tf.Scope, withResource bool, result *list.ListResult) error {
	result.DisplayName = found.Name
	result.Diagnostics.Append(result.Identity.Set(ctx, tf.Identity{ID: types.StringValue(found.ID)})...)
	if !withResource {
		return nil
	}
	imported, err := l.Stacks.Import(ctx, found.StackRef)
	if err != nil {
		return err
	}
	model := emptyModel()
	model.Scope = scope
	model.setImported(imported, &result.Diagnostics)
	result.Diagnostics.Append(result.Resource.Set(ctx, model)...)
	return nil
}
