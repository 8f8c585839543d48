package tf

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

// FixedString is a computed attribute of a resource that never changes after create.
func FixedString(description string) resourceschema.StringAttribute {
	return resourceschema.StringAttribute{
		Computed: true, MarkdownDescription: description,
		PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
}

// DataString is a computed attribute of a data source.
func DataString(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

// WithLookup adds id and name to a data source's attributes. The user gives one, and the data source fills in the other.
func WithLookup(kind string, attributes map[string]schema.Attribute) map[string]schema.Attribute {
	attributes["id"] = schema.StringAttribute{
		Optional: true, Computed: true, MarkdownDescription: fmt.Sprintf("The %s's id. Give this or `name`.", kind),
		Validators: []validator.String{OrElse("name"), stringvalidator.LengthBetween(1, 255)},
	}
	attributes["name"] = schema.StringAttribute{
		Optional: true, Computed: true, Validators: HeatName(), MarkdownDescription: fmt.Sprintf("The name of exactly one %s.", kind),
	}
	return attributes
}
