package stack

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// fullRequest gives Heat everything, the secrets too.
func fullRequest(spec Spec, want content, ours providerTags) heat.StackRequest {
	parameters := want.natural(spec.Secrets)
	maps.Copy(parameters, want.values)
	return heat.StackRequest{
		Template: charset.Decode(spec.Template), Files: spec.Files, Parameters: parameters, Tags: ours.joinTags(want.tags),
		Environment:    hot.Environment{ParameterDefaults: want.defaults, ResourceRegistry: want.Registry, EventSinks: want.sinks},
		TimeoutMinutes: int((spec.Timeout + time.Minute - 1) / time.Minute), DisableRollback: !spec.Rollback, Full: true,
	}
}

// updateRequest is a PATCH, which keeps hidden values, unless the change is one that only a PUT can make.
func updateRequest(spec Spec, want content, have remote, ours providerTags, secrets []string) (heat.StackRequest, error) {
	request := fullRequest(spec, want, ours)
	if !spec.TimeoutExact {
		request.TimeoutMinutes = max(request.TimeoutMinutes, have.stack.TimeoutMinutes)
	}
	request.Parameters = keepSpelling(request.Parameters, want, have, have.spelling.Value)
	defaults := keepSpelling(want.defaults, want, have, have.spelling.Default)
	if change := changeNeedingPUT(want, have.content); change != "" {
		request.Environment = hot.Environment{ParameterDefaults: defaults, ResourceRegistry: want.Registry, EventSinks: want.sinks}
		lost := only(have.values, func(name string) bool {
			_, stillDeclared := want.own[name]
			return stillDeclared && want.hides(have.content, name) && request.Parameters[name] == nil
		})
		lostDefaults := only(have.defaults, func(name string) bool {
			return want.hides(have.content, name) && want.defaults[name] == nil
		})
		if missing := names(lost, lostDefaults); len(missing) > 0 {
			return request, fmt.Errorf("%s takes a full update, which would reset these hidden parameters: %s. "+
				"Give their values in parameters_wo, or in the environment if the stack has them as parameter_defaults",
				change, strings.Join(missing, ", "))
		}
		return request, nil
	}
	request.Full = false
	// A PATCH keeps what it leaves out. It has no event sinks, as it would add them again.
	defaults = only(defaults, func(name string) bool { return !have.keepsAssumed(name, have.defaults) })
	request.Environment = hot.Environment{ParameterDefaults: defaults, ResourceRegistry: withRemovals(want.Registry, have.Registry)}
	request.Parameters = only(request.Parameters, func(name string) bool {
		return slices.Contains(secrets, name) || want.values[name] != nil && !have.keepsAssumed(name, have.values)
	})
	request.ClearParameters = names(only(have.values, func(name string) bool { return want.values[name] == nil && !want.hides(have.content, name) }))
	return request, nil
}

// keepSpelling returns the values with Heat's own spelling of whatever has not changed in the visible ones.
func keepSpelling(values map[string]any, want content, have remote, spell func(string, hot.Parameter, any) json.RawMessage) map[string]any {
	spelt := maps.Clone(values)
	for name, value := range values {
		if !want.hides(have.content, name) && want.declared[name].Type == have.declared[name].Type {
			spelt[name] = spell(name, have.declared[name], value)
		}
	}
	return spelt
}

// keepsAssumed reports whether Heat holds a hidden value for which the configured one only stands.
func (r remote) keepsAssumed(name string, held map[string]any) bool {
	return slices.Contains(r.assumed, name) && r.declared[name].Hidden && held[name] != nil
}

func changeNeedingPUT(want, have content) string {
	for _, name := range want.changedDefaults(have) {
		if want.defaults[name] == nil {
			return fmt.Sprintf("removing %q from parameter_defaults", name)
		}
	}
	if !jsonvalue.Equal(want.sinks, have.sinks) {
		return "changing event_sinks"
	}
	return ""
}

// withRemovals adds the nulls by which a PATCH removes entries from a resource_registry.
func withRemovals(want, have map[string]any) map[string]any {
	registry := map[string]any{}
	maps.Copy(registry, want)
	for key, entry := range have {
		wanted, wantsMap := want[key].(map[string]any)
		if inner, isMap := entry.(map[string]any); isMap && (wantsMap || want[key] == nil) {
			registry[key] = withRemovals(wanted, inner)
		} else if want[key] == nil {
			registry[key] = nil
		}
	}
	return registry
}
