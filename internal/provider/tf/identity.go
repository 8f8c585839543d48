package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Identity is the resource identity of an object that its id alone locates.
type Identity struct {
	ID types.String `tfsdk:"id"`
}

// IdentitySchema is the schema of Identity, for a kind of object such as "stack".
func IdentitySchema(kind string) identityschema.Schema {
	return identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"id": identityschema.StringAttribute{RequiredForImport: true, Description: "The " + kind + "'s id."},
	}}
}

// ImportID returns what an import names, as its id or in its identity.
func ImportID(ctx context.Context, req resource.ImportStateRequest, diags *diag.Diagnostics) string {
	if req.ID != "" || req.Identity == nil {
		return req.ID
	}
	var identity Identity
	diags.Append(req.Identity.Get(ctx, &identity)...)
	return identity.ID.ValueString()
}
