package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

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
	// known means that the config id is, or else all of the script, its settings and its files.
	known bool
}

// planContent scans the sources and plans their digests.
//
// Unlike a config's plan, it does not keep the state's files when only a source's path differs. A source that is missing
// in the plan may be made by the apply, with the same content as before, and the old path would then contradict the plan.
func (a *runArguments) planContent(ctx context.Context, state runArguments, diags *diag.Diagnostics) plannedContent {
	a.checkScriptNotEmpty(state, diags)
	if !a.ConfigID.IsNull() {
		a.FileResults = state.FileResults
		if !a.ConfigID.Equal(state.ConfigID) {
			a.FileResults = tf.UnknownFileResults()
		}
		return plannedContent{known: !a.ConfigID.IsUnknown()}
	}
	scanned := a.PlanExtras(ctx, diags)
	content := plannedContent{inline: a.inline(scanned), known: scanned.Known && !a.Script.IsUnknown()}
	otherFiles := tf.IsSet(a.FilesSHA256) && !a.FilesSHA256.Equal(state.FilesSHA256)
	planShowsWhy := !a.Files.Equal(state.Files) || !a.FileDigests.Equal(state.FileDigests)
	if otherFiles && !planShowsWhy {
		diags.AddAttributeWarning(path.Root("files"), "A source changed, but not its content", "An executable bit, a link or an empty directory has changed.")
	}
	if scanned.Set == nil {
		content.inputFiles = a.InputFiles()
	}
	return content
}

func (a runArguments) inline(scanned tf.Scanned) *deployment.Inline {
	return &deployment.Inline{Script: a.Script.ValueString(), Extras: scanned.Extras, Files: scanned.Set}
}

// inlineForServerCheck is the planned script, and shows that there are files even if their digest is not known yet.
func (a runArguments) inlineForServerCheck(content plannedContent) *deployment.Inline {
	entries, _ := plannedEntries(a.Files)
	mayAllBeNull := !slices.ContainsFunc(slices.Collect(maps.Values(entries)), func(entry any) bool { return entry != tf.UnknownPart{} })
	if content.inline == nil || content.inline.Extras.Files != "" || mayAllBeNull {
		return content.inline
	}
	inline := *content.inline
	inline.Extras.Files = "not scanned yet"
	return &inline
}

// applyContent adds the script and files to a spec, and fills in their digests.
func (r *runResource) applyContent(ctx context.Context, planned *runArguments, spec *deployment.Spec, diags *diag.Diagnostics) {
	if planned.ConfigID.IsNull() {
		scanned := planned.ApplyExtras(ctx, diags)
		spec.Inline = planned.inline(scanned)
		spec.InlineDigest = spec.Inline.Digest()
		return
	}
	if !planned.FilesSHA256.IsUnknown() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	digest, _, err := r.Deployer.ConfigFiles(ctx, *spec)
	planned.FileResults = tf.StoredFileResults(digest)
	tf.Failed(diags, "Cannot read the software config", err)
}

// readInline takes in the script and settings that a deployment has. The sources of its files are not stored.
func (r *runResource) readInline(ctx context.Context, state *runArguments, deployed *deployment.Deployment) error {
	inline, err := r.Deployer.ReadInline(ctx, deployed)
	if err != nil {
		return r.Deployer.IgnoreWithheld(ctx, err) // the plan still compares the script's digest with Heat's
	}
	if inline == nil {
		inline, state.Files = &deployment.Inline{}, types.DynamicNull()
	}
	state.Import(inline.Extras)
	state.Script = tf.Refreshed(tf.ScriptContent, state.Script, tf.OptionalString(inline.Script))
	return nil
}
