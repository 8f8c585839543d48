package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// runOverheadBytes is room for a run's own inputs, which are mostly signed URLs, and for the record.
const runOverheadBytes = 4 << 10

// Check reports, at plan time, what would stop a spec from running. Values that are not known yet are left out of it.
// It warns of values that look like a misspelling of a declared input.
func (d *Deployer) Check(ctx context.Context, spec Spec) (warnings []string, err error) {
	source, _, err := d.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	var declared []string
	for _, input := range source.Inputs {
		declared = append(declared, input.Name)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(spec.InputValues)), slices.Sorted(maps.Keys(spec.Secrets))) {
		if nearest := suggest.Nearest(name, declared); nearest != "" && !slices.Contains(declared, name) {
			warnings = append(warnings, fmt.Sprintf("The config %q declares no input %q, so it is passed on as it is; did you mean %q?", source.Name, name, nearest))
		}
	}
	return warnings, nil
}

// prepare reads a spec's config and fills it, before anything is written.
func (d *Deployer) prepare(ctx context.Context, spec Spec) (Source, content, error) {
	stored, err := d.config(ctx, spec.ConfigID)
	if openstack.IsNotFound(err) {
		return Source{}, content{}, fmt.Errorf("there is no software config with the id %q in this project", spec.ConfigID)
	} else if err != nil {
		return Source{}, content{}, err
	}
	source := sourceOf(stored)
	filled, err := fill(source, spec.InputValues)
	if err != nil {
		return source, filled, err
	}
	if filled.Group == wire.GroupNone || filled.Group == "os-apply-config" {
		return source, filled, fmt.Errorf("the config %q has the group %q, which runs no hook and so never reports; give it a group such as \"script\"", source.Name, source.Group)
	}
	secrets, err := filled.secretValues(spec.Secrets)
	if err != nil {
		return source, filled, err
	}
	if len(secrets) > 0 && filled.lists(spec.Actions, wire.ActionDelete) {
		return source, filled, ErrSecretsWithDelete
	}
	padding := wire.TextInput(wire.InputSealed, strings.Repeat("x", runOverheadBytes+len(encode(secrets))*4/3))
	derived, err := filled.derive(spec.Name, []wire.Input{padding}, nil)
	if err == nil {
		err = heat.CheckConfigSize(derived)
	}
	if size := len(encode(spec.InputValues)) + len(encode(spec.Triggers)) + runOverheadBytes; err == nil && size > heat.MaxBodyBytes {
		err = &openstack.TooLargeError{Service: "Heat", Size: size, Limit: heat.MaxBodyBytes}
	}
	if err != nil {
		return source, filled, fmt.Errorf("the config %q cannot be stored with these input values: %w", source.Name, err)
	}
	return source, filled, nil
}

// ErrSecretsWithDelete is a deployment whose DELETE would need secrets.
var ErrSecretsWithDelete = errors.New("secret inputs cannot go with a DELETE action, since Terraform no longer has them when it destroys; " +
	"put the clean-up in a deployment of its own")

// secretValues converts secrets to the types of their inputs.
func (c content) secretValues(secrets map[string]any) (map[string]json.RawMessage, error) {
	values := map[string]json.RawMessage{}
	for name, value := range secrets {
		if i := slices.IndexFunc(c.Inputs, func(input wire.Input) bool { return input.Name == name }); i >= 0 {
			var err error
			if value, err = Coerce(c.Inputs[i].Type, value); err != nil {
				return nil, &InputError{name, err}
			}
		}
		if value != nil {
			values[name] = encode(value)
		}
	}
	return values, nil
}
