package deployment

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// plannedSources are the files of a create, as its plan read them. In a replacement Terraform destroys first, and tells
// that delete nothing of the create but its private state. With these, the delete can stop if the create would be refused.
// They last from the plan to the apply, and are never saved in state.
type plannedSources struct {
	// Files has the entries of the argument that the plan could read.
	Files json.RawMessage `json:"files"`
	// Digest and FileDigests are set if those were all of them.
	Digest      string            `json:"digest,omitempty"`
	FileDigests map[string]string `json:"file_digests,omitempty"`
}

// plannedSources returns nil if the plan has read no source.
func (a runArguments) plannedSources() *plannedSources {
	known, _ := tf.KnownParts(a.Files)
	entries, _ := tf.ObjectEntries(known)
	sources := maps.Clone(entries)
	maps.DeleteFunc(sources, func(_ string, entry any) bool { return !hasReadableSource(entry) })
	if len(sources) == 0 {
		return nil
	}
	if a.FilesSHA256.IsUnknown() {
		return &plannedSources{Files: jsonvalue.Canonical(sources)}
	}
	return &plannedSources{Files: jsonvalue.Canonical(entries), Digest: a.FilesSHA256.ValueString(), FileDigests: tf.StringMap(a.FileDigests)}
}

func hasReadableSource(entry any) bool {
	fields, _ := entry.(map[string]any)
	source, isText := fields["source"].(string)
	if !isText || tf.HasUnknownPart(entry) {
		return false
	}
	_, err := os.Stat(source)
	return err == nil
}

// check scans the sources again, as the create will. kind is "deployment" or "deployment group".
func (p *plannedSources) check(ctx context.Context, kind string, diags *diag.Diagnostics) {
	if p == nil {
		return
	}
	files, err := jsonvalue.Decode(p.Files)
	if tf.Failed(diags, "Cannot read the resource's private state", err) {
		return
	}
	var planned tf.Extras
	planned.Files = tf.DynamicValue(files)
	planned.FileResults = tf.UnknownFileResults()
	if p.Digest != "" {
		planned.FilesSHA256 = types.StringValue(p.Digest)
		planned.FileDigests = tf.StringMapValue(p.FileDigests)
	}
	var problems diag.Diagnostics
	planned.ApplyExtras(ctx, &problems)
	for _, problem := range problems.Errors() {
		diags.AddError(fmt.Sprintf("The %s was not replaced", kind),
			fmt.Sprintf("DELETE did not run, as the create that follows it would be refused.\n\n%s: %s", problem.Summary(), problem.Detail()))
	}
}
