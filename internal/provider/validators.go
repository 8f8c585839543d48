package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// checkedBy validates a known string. The check's error continues a sentence that starts with the argument's name.
func checkedBy(description string, check func(string) error) validator.String {
	return stringCheck{description, check}
}

type stringCheck struct {
	description string
	check       func(string) error
}

func (c stringCheck) Description(context.Context) string         { return c.description }
func (c stringCheck) MarkdownDescription(context.Context) string { return c.description }

func (c stringCheck) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	invalid(&resp.Diagnostics, req.Path, c.check(req.ConfigValue.ValueString()))
}

// orElse requires either the argument or another. The stock validator's message names only the other one.
type orElse string

func (o orElse) Description(context.Context) string             { return "give this or " + string(o) }
func (o orElse) MarkdownDescription(ctx context.Context) string { return o.Description(ctx) }

func (o orElse) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	var other types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(string(o)), &other)...)
	switch {
	case req.ConfigValue.IsNull() && other.IsNull():
		resp.Diagnostics.AddAttributeError(req.Path, "Missing argument", fmt.Sprintf("Give %s or %s.", req.Path, o))
	case isSet(req.ConfigValue) && isSet(other):
		resp.Diagnostics.AddAttributeError(req.Path, "Conflicting arguments", fmt.Sprintf("Give %s or %s, not both.", req.Path, o))
	}
}

// heatName validates the name or group of a software config.
func heatName() []validator.String {
	return []validator.String{checkedBy("a name that Heat can store", heat.CheckName)}
}

func durationBetween(least, most time.Duration) validator.String {
	return checkedBy("a duration", func(text string) error {
		if value, err := time.ParseDuration(text); err != nil || value < least || value > most {
			return fmt.Errorf(`must be a duration such as "30s" or "5m", from %s to %s`, least, most)
		}
		return nil
	})
}

// duration reads an argument that durationBetween has checked. Null is zero.
func duration(value types.String) time.Duration {
	parsed, _ := time.ParseDuration(value.ValueString())
	return parsed
}
