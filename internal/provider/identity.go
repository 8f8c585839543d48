package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// idIdentity is the identity of an object that its id alone locates.
type idIdentity struct {
	ID types.String `tfsdk:"id"`
}

func idIdentitySchema(kind string) identityschema.Schema {
	return identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"id": identityschema.StringAttribute{RequiredForImport: true, Description: "The " + kind + "'s id."},
	}}
}

// importID returns what an import names, as its id or in its identity.
func importID(ctx context.Context, req resource.ImportStateRequest, diags *diag.Diagnostics) string {
	if req.ID != "" || req.Identity == nil {
		return req.ID
	}
	var identity idIdentity
	diags.Append(req.Identity.Get(ctx, &identity)...)
	return identity.ID.ValueString()
}
