package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// scriptContent keeps a checkout with other line endings from showing a change.
var scriptContent = tf.ByContent{Meaning: func(value any) (any, error) {
	text, _ := value.(string)
	return charset.Clean(text), nil
}}

// validateContent checks that there is either a config, or a script or files.
func (a runArguments) validateContent(diags *diag.Diagnostics) {
	a.Validate(wire.GroupScript, diags)
	given := a.Given()
	if tf.IsSet(a.Script) {
		given = append([]string{"script"}, given...)
	}
	switch {
	case tf.IsSet(a.ConfigID) && len(given) > 0:
		diags.AddAttributeError(path.Root(given[0]), "Conflicting arguments", fmt.Sprintf(
			"%s cannot go with config_id. Either give the script and its settings here, or put them all in the heat_software_config.", given[0]))
	case a.ConfigID.IsNull() && a.Script.IsNull() && tf.Underlying(a.Files).IsNull():
		diags.AddError("Missing argument", "Say what to deploy: give script or files, or else config_id.")
	}
}

// plannedContent is what a plan knows of the config, or of the script and files.
type plannedContent struct {
	// inline is nil with a config. It lacks what is not known yet.
	inline *deployment.Inline
	// inputFiles are those that hold an input, while the files as a whole are not known yet.
	inputFiles []wire.FileEntry
	changed    bool
}

// planContent scans the sources and plans file_digests. deployed is the digest of the script and files in state, which
// also covers what no attribute shows, such as a source's executable bits.
func (a *runArguments) planContent(ctx context.Context, state runArguments, deployed string, diags *diag.Diagnostics) plannedContent {
	if !a.ConfigID.IsNull() {
		changed := !a.ConfigID.Equal(state.ConfigID)
		if a.FileDigests = state.FileDigests; changed {
			a.FileDigests = types.MapUnknown(types.StringType)
		}
		return plannedContent{changed: changed}
	}
	scanned := a.PlanExtras(ctx, diags)
	content := plannedContent{inline: a.inline(scanned)}
	content.changed = !scanned.Known || a.Script.IsUnknown() || content.inline.Digest() != deployed
	if content.changed && scanned.Known && a.showsAs(state) {
		diags.AddAttributeWarning(path.Root("files"), "A change that the plan cannot show",
			"The sources differ from what was last sent, although not from file_digests. An executable bit, a link or an empty directory has changed, "+
				"or a killed apply sent other files.")
	}
	if scanned.Set == nil {
		inputs := a.FileInputs()
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			content.inputFiles = append(content.inputFiles, wire.FileEntry{Path: name, Input: inputs[name]})
		}
	}
	return content
}

// showsAs reports whether a plan has files, and shows no change in them, the script or its settings.
func (a runArguments) showsAs(state runArguments) bool {
	return tf.IsSet(a.Files) && a.Files.Equal(state.Files) && a.FileDigests.Equal(state.FileDigests) && a.Script.Equal(state.Script) && a.Settings() == state.Settings()
}

func (a runArguments) inline(scanned tf.Scanned) *deployment.Inline {
	return &deployment.Inline{Script: a.Script.ValueString(), Extras: scanned.Extras, Files: scanned.Set}
}

// applyContent adds the script and files to a spec, and fills in file_digests. It reports whether that went well.
func (r *runResource) applyContent(ctx context.Context, planned *runArguments, spec *deployment.Spec, diags *diag.Diagnostics) bool {
	if planned.ConfigID.IsNull() {
		scanned := planned.ApplyExtras(ctx, "", diags)
		spec.Inline = planned.inline(scanned)
		spec.InlineDigest = spec.Inline.Digest()
		return scanned.Known
	}
	if !planned.FileDigests.IsUnknown() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	manifest, err := r.Deployer.ConfigFiles(ctx, *spec)
	planned.FileDigests = tf.FileDigests(manifest)
	return !tf.Failed(diags, "Cannot read the software config", err)
}

// readInline takes in the script and settings that a deployment has. The sources of its files are not stored.
func (r *runResource) readInline(ctx context.Context, state *runArguments, deployed *deployment.Deployment) error {
	inline, err := r.Deployer.ReadInline(ctx, deployed)
	if err != nil {
		return err
	}
	if inline == nil {
		inline, state.Files = &deployment.Inline{}, types.DynamicNull()
	}
	digests := state.FileDigests
	state.Import(inline.Extras, nil)
	state.Script, state.FileDigests = tf.Refreshed(scriptContent, state.Script, tf.OptionalString(inline.Script)), digests
	return nil
}

// importDigests fills in file_digests, unless the store has lost the files.
func (r *runResource) importDigests(ctx context.Context, state *runArguments, deployed *deployment.Deployment) error {
	if deployed.Files == "" {
		return nil
	}
	manifest, err := r.Files.Manifest(ctx, deployed.Files)
	if err == nil {
		state.FileDigests = tf.FileDigests(&manifest)
	} else if !errors.Is(err, filestore.ErrMissing) {
		return err
	}
	return nil
}
