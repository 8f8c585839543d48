package tf

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// CheckedBy validates a known string. The check's error continues a sentence that starts with the argument's name.
func CheckedBy(description string, check func(string) error) validator.String {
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
	Invalid(&resp.Diagnostics, req.Path, c.check(req.ConfigValue.ValueString()))
}

// OrElse requires exactly one of the argument and the named other. The framework's ExactlyOneOf names only the other in its message.
type OrElse string

func (o OrElse) Description(context.Context) string             { return "give this or " + string(o) }
func (o OrElse) MarkdownDescription(ctx context.Context) string { return o.Description(ctx) }

func (o OrElse) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	var other types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root(string(o)), &other)...)
	switch {
	case req.ConfigValue.IsNull() && other.IsNull():
		resp.Diagnostics.AddAttributeError(req.Path, "Missing argument", fmt.Sprintf("Give %s or %s.", req.Path, o))
	case IsSet(req.ConfigValue) && IsSet(other):
		resp.Diagnostics.AddAttributeError(req.Path, "Conflicting arguments", fmt.Sprintf("Give %s or %s, not both.", req.Path, o))
	}
}

// HeatName validates text that Heat stores as a name, such as the name or group of a software config.
func HeatName() []validator.String {
	return []validator.String{CheckedBy("a name that Heat can store", heat.CheckName)}
}

// DurationBetween validates a duration such as "30s", within inclusive limits.
func DurationBetween(least, most time.Duration) validator.String {
	return CheckedBy("a duration", func(text string) error {
		if value, err := time.ParseDuration(text); err != nil || value < least || value > most {
			return fmt.Errorf(`must be a duration such as "30s" or "5m", from %s to %s`, least, most)
		}
		return nil
	})
}

// Duration reads an argument that DurationBetween has checked. Null is zero.
func Duration(value types.String) time.Duration {
	parsed, _ := time.ParseDuration(value.ValueString())
	return parsed
}

// HTTPURL validates the address of something that a machine fetches.
func HTTPURL() validator.String {
	const maxLength = 4096
	return CheckedBy("an http or https URL", func(text string) error {
		if !openstack.IsHTTPURL(text) || len(text) > maxLength {
			return fmt.Errorf("must be an http:// or https:// URL of at most %d characters, with no user name in it", maxLength)
		}
		return nil
	})
}

// CheckKeys refuses the first key of an object that is not a known one, and suggests the right one.
func CheckKeys[V any](object map[string]V, known ...string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, key) {
			return fmt.Errorf("has the unknown key %q; %s", key, suggest.Hint(key, known))
		}
	}
	return nil
}
