package tf

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

// DataString is a string that a data source gives back.
func DataString(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

// WithLookup adds the two ways to name what a data source reads.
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
