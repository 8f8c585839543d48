package tf

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Scope is embedded in every resource's model. It records where the object lives.
type Scope struct {
	ProjectID types.String `tfsdk:"project_id"`
	Region    types.String `tfsdk:"region"`
}

// WithScope adds the attributes of Scope to a resource's own.
func WithScope(attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes["project_id"] = FixedString("The project that holds the object. Credentials for another project give an error.")
	attributes["region"] = FixedString("The region that holds the object. Another region gives an error.")
	return attributes
}

// EnterScope signs in, and reports whether an operation may go on. Every create, read, update and delete starts with it.
// It records the project and region in a model that has none yet. It fails if the model has others, since the object would
// look deleted with these credentials.
func (s *Services) EnterScope(ctx context.Context, model *Scope, diags *diag.Diagnostics) bool {
	scope, err := s.Cloud.Scope(ctx)
	if Failed(diags, "Cannot sign in to OpenStack", err) {
		return false
	}
	project, region := model.ProjectID.ValueString(), model.Region.ValueString()
	if !scope.Covers(project, region) {
		diags.AddError("The credentials are for another project or region", fmt.Sprintf(
			"This object is in project %s, region %q, but the provider is signed in to project %s, region %q.\n\n"+
				"Check the provider block, OS_CLOUD and the other OS_* variables. To make the object anew in the other place, "+
				"first destroy it with the old credentials, or forget it with `terraform state rm`.",
			project, region, scope.ProjectID, scope.Region))
		return false
	}
	model.ProjectID = types.StringValue(scope.ProjectID)
	if !IsSet(model.Region) {
		model.Region = types.StringValue(scope.Region)
	}
	return true
}
