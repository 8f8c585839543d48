package provider

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/project"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/action"
)

const partialPlanDetail = "These credentials have only the role %q, to which the cloud does not show all that a plan reads. " +
	"The plan has every change of the configuration, and keeps from state what could not be read.\n\n" +
	"It may lack what has happened outside Terraform: drift, a rebuilt machine, a node or files that are gone, and a result that no apply has recorded. " +
	"A deployment whose latest result is not in state is shown as an update. No heat_node_file was read, and the checks that need the object store " +
	"or a stack's preview are left to the apply."

// readerGuard does for every type what the reader role calls for: one warning in a plan, and no change in an apply.
type readerGuard struct {
	action.Server
	provider *heatProvider
	warned   atomic.Bool
}

// reader is nil until the provider has been configured.
func (g *readerGuard) reader() *project.Reader { return g.provider.reader.Load() }

// warn adds the warning to the first reply after something was withheld.
func (g *readerGuard) warn(diags *[]*tfprotov6.Diagnostic) {
	reader := g.reader()
	if reader == nil || !reader.Missed() {
		return
	}
	warnedBefore := g.warned.Swap(true)
	if !warnedBefore {
		*diags = append(*diags, &tfprotov6.Diagnostic{
			Severity: tfprotov6.DiagnosticSeverityWarning, Summary: "This plan is read-only", Detail: fmt.Sprintf(partialPlanDetail, openstack.ReaderRole),
		})
	}
}

func (g *readerGuard) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	resp, err := g.Server.ReadResource(ctx, req)
	if resp != nil {
		g.warn(&resp.Diagnostics)
	}
	return resp, err
}

func (g *readerGuard) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp, err := g.Server.PlanResourceChange(ctx, req)
	if resp != nil {
		g.warn(&resp.Diagnostics)
	}
	return resp, err
}

func (g *readerGuard) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	resp, err := g.Server.ReadDataSource(ctx, req)
	if resp != nil {
		g.warn(&resp.Diagnostics)
	}
	return resp, err
}

func (g *readerGuard) OpenEphemeralResource(ctx context.Context, req *tfprotov6.OpenEphemeralResourceRequest) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	resp, err := g.Server.OpenEphemeralResource(ctx, req)
	if resp != nil {
		g.warn(&resp.Diagnostics)
	}
	return resp, err
}

func (g *readerGuard) PlanAction(ctx context.Context, req *tfprotov6.PlanActionRequest) (*tfprotov6.PlanActionResponse, error) {
	resp, err := g.Server.PlanAction(ctx, req)
	if resp != nil {
		g.warn(&resp.Diagnostics)
	}
	return resp, err
}

// ApplyResourceChange gives no new state with a refusal, so Terraform keeps the old one.
func (g *readerGuard) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	refusal := g.refusal(ctx, req.TypeName)
	if refusal != nil {
		return &tfprotov6.ApplyResourceChangeResponse{Diagnostics: refusal}, nil
	}
	return g.Server.ApplyResourceChange(ctx, req)
}

func (g *readerGuard) InvokeAction(ctx context.Context, req *tfprotov6.InvokeActionRequest) (*tfprotov6.InvokeActionServerStream, error) {
	refusal := g.refusal(ctx, req.ActionType)
	if refusal == nil {
		return g.Server.InvokeAction(ctx, req)
	}
	return &tfprotov6.InvokeActionServerStream{Events: func(push func(tfprotov6.InvokeActionEvent) bool) {
		push(tfprotov6.InvokeActionEvent{Type: tfprotov6.CompletedInvokeActionEventType{Diagnostics: refusal}})
	}}, nil
}

// refusal is nil unless the credentials are a reader's. It does not leave that to the cloud: Heat 19 lets a reader
// write and the object store does not, which would leave half of a change.
func (g *readerGuard) refusal(ctx context.Context, typeName string) []*tfprotov6.Diagnostic {
	reader := g.reader()
	if reader == nil || !reader.Is(ctx) {
		return nil
	}
	return failure("These credentials can only plan", fmt.Sprintf(
		"They have only the role %q in the project, so nothing was changed or run for this %s. Apply with credentials that have the role \"member\".",
		openstack.ReaderRole, typeName))
}

func failure(summary, detail string) []*tfprotov6.Diagnostic {
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: summary, Detail: detail}}
}
