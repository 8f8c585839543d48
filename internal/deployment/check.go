package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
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
	err = d.IgnoreWithheld(ctx, err) // the check of a config's files comes last
	if err != nil {
		return nil, err
	}
	var declared []string
	for _, input := range source.Inputs {
		declared = append(declared, input.Name)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(spec.InputValues)), slices.Sorted(maps.Keys(spec.Secrets))) {
		nearest := suggest.Nearest(name, declared)
		if nearest != "" && !slices.Contains(declared, name) {
			warnings = append(warnings, fmt.Sprintf("The config %q declares no input %q, so it is passed on as it is; did you mean %q?", source.Name, name, nearest))
		}
	}
	return warnings, nil
}

// CheckServer refuses, at plan time, a server in a Heat stack for a spec that only a node can run. It passes a server
// that does not exist, as the apply may make that.
func (d *Deployer) CheckServer(ctx context.Context, spec Spec) error {
	source, err := d.source(ctx, spec)
	if err != nil {
		return err
	}
	needs := wire.Needs(source.Config)
	if len(needs) == 0 && len(spec.Secrets) == 0 && !spec.RollBack {
		return nil
	}
	way, _, err := d.project.Channels.Find(ctx, spec.ServerID)
	if err != nil || way.Abilities().Reports {
		return d.IgnoreWithheld(ctx, err)
	}
	if _, err := way.Describe(ctx); err != nil {
		return channel.IgnoreGone(err)
	}
	if spec.RollBack {
		return errors.New("a rollback needs a heat_node: nothing keeps the last content that succeeded on a server in a Heat stack")
	}
	if len(needs) == 0 {
		return run.ErrSecretsNeedNode
	}
	return run.Server{Channel: way, ServerID: spec.ServerID}.Require(ctx, needs)
}

// prepare reads a spec's config and fills it, before anything is written.
func (d *Deployer) prepare(ctx context.Context, spec Spec) (softwareconfig.Source, softwareconfig.Content, error) {
	source, err := d.source(ctx, spec)
	if err != nil {
		return source, softwareconfig.Content{}, err
	}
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
	padding := wire.TextInput(wire.InputSealed, strings.Repeat("x", runOverheadBytes+len(wire.Encode(secrets))*4/3))
	derived, err := filled.Derive(spec.Name, []wire.Input{padding}, nil)
	if err == nil {
		err = heat.CheckConfigSize(derived)
	}
	size := len(wire.Encode(spec.InputValues)) + len(wire.Encode(spec.Triggers)) + runOverheadBytes
	if err == nil && size > heat.MaxBodyBytes {
		err = &openstack.TooLargeError{Service: "Heat", Size: size, Limit: heat.MaxBodyBytes}
	}
	if err != nil {
		what := fmt.Sprintf("the config %q", source.Name)
		if spec.Inline != nil {
			what = "the script"
		}
		return source, filled, fmt.Errorf("%s cannot be stored with these input values: %w", what, err)
	}
	return source, filled, d.checkInputFiles(ctx, spec, filled)
}

func (d *Deployer) source(ctx context.Context, spec Spec) (softwareconfig.Source, error) {
	if spec.Inline != nil {
		return softwareconfig.Inline(spec.Name, spec.Inline.Script, spec.Inline.Extras), nil
	}
	stored, err := d.project.Configs.Get(ctx, spec.ConfigID)
	if openstack.IsNotFound(err) {
		err = fmt.Errorf("there is no software config with the id %q in this project", spec.ConfigID)
	}
	return softwareconfig.SourceOf(stored), err
}

// ErrNoValue is a file that is to hold an input which has no value.
var ErrNoValue = errors.New("has no value; give it one in input_values or secret_inputs_wo")

func (d *Deployer) checkInputFiles(ctx context.Context, spec Spec, filled softwareconfig.Content) error {
	digest := filled.Extras().Files
	if digest == "" {
		return nil
	}
	files, err := d.inputFiles.Get(ctx, digest, func() ([]wire.FileEntry, error) {
		manifest, err := d.manifest(ctx, spec, digest)
		return slices.DeleteFunc(slices.Clone(manifest.Entries), func(entry wire.FileEntry) bool { return len(entry.Inputs()) == 0 }), err
	})
	if errors.Is(err, filestore.ErrMissing) {
		return nil // the apply that this plan is for may put them back; otherwise it fails
	}
	if err != nil || len(files) == 0 {
		return err
	}
	return CheckInputFiles(files, spec, filled.Inputs)
}

// CheckInputFiles refuses a file whose input has neither a value in the spec, known or not, nor one among the filled inputs.
func CheckInputFiles(files []wire.FileEntry, spec Spec, filled []wire.Input) error {
	given := slices.AppendSeq(slices.Collect(maps.Keys(spec.InputValues)), maps.Keys(spec.Secrets))
	for _, input := range filled {
		value, _ := jsonvalue.Decode(input.Value)
		if value != nil {
			given = append(given, input.Name)
		}
	}
	slices.Sort(given)
	for _, file := range files {
		for _, input := range file.Inputs() {
			_, found := slices.BinarySearch(given, input)
			if !found && !wire.IsReservedInput(input) {
				return fmt.Errorf("the file %q is to hold the input %q, which %w%s", file.Path, input, ErrNoValue, suggest.Suffix(input, given))
			}
		}
	}
	return nil
}
