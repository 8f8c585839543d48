package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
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
func (d *Deployer) prepare(ctx context.Context, spec Spec) (softwareconfig.Source, softwareconfig.Content, error) {
	stored, err := d.configs.Get(ctx, spec.ConfigID)
	if openstack.IsNotFound(err) {
		return softwareconfig.Source{}, softwareconfig.Content{}, fmt.Errorf("there is no software config with the id %q in this project", spec.ConfigID)
	} else if err != nil {
		return softwareconfig.Source{}, softwareconfig.Content{}, err
	}
	source := softwareconfig.SourceOf(stored)
	filled, err := softwareconfig.Fill(source, spec.InputValues)
	if err != nil {
		return source, filled, err
	}
	if filled.Group == wire.GroupNone || filled.Group == "os-apply-config" {
		return source, filled, fmt.Errorf("the config %q has the group %q, which runs no hook and so never reports; give it a group such as \"script\"", source.Name, source.Group)
	}
	secrets, err := filled.SecretValues(spec.Secrets)
	if err != nil {
		return source, filled, err
	}
	if len(secrets) > 0 && filled.Lists(spec.Actions, wire.ActionDelete) {
		return source, filled, ErrSecretsWithDelete
	}
	padding := wire.TextInput(wire.InputSealed, strings.Repeat("x", runOverheadBytes+len(wire.Encode(secrets))*4/3))
	derived, err := filled.Derive(spec.Name, []wire.Input{padding}, nil)
	if err == nil {
		err = heat.CheckConfigSize(derived)
	}
	if size := len(wire.Encode(spec.InputValues)) + len(wire.Encode(spec.Triggers)) + runOverheadBytes; err == nil && size > heat.MaxBodyBytes {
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
