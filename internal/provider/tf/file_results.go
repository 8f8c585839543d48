package tf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// FileResults are what a plan shows of the sources. Terraform plans again in the apply, and gives that second plan
// nothing of the first to compare with. It compares the attributes itself, so they have to cover all that is shipped.
type FileResults struct {
	FileDigests types.Map `tfsdk:"file_digests"`
	// FilesSHA256 is the digest of the manifest.
	FilesSHA256 types.String `tfsdk:"files_sha256"`
}

// UnknownFileResults are for files that only the apply can read.
func UnknownFileResults() FileResults {
	return FileResults{types.MapUnknown(types.StringType), types.StringUnknown()}
}

// NewFileResults takes a manifest and its digest. The manifest is nil if there are no files, or if the store has lost it.
func NewFileResults(digest string, manifest *wire.Manifest) FileResults {
	return FileResults{FileDigests(manifest), OptionalString(digest)}
}

func resultsOf(set *fileset.Set) FileResults {
	if set == nil {
		return NewFileResults("", nil)
	}
	return NewFileResults(set.Digest, &set.Manifest)
}

// FileDigests returns file_digests for a manifest, and null for nil.
func FileDigests(manifest *wire.Manifest) types.Map {
	if manifest == nil {
		return types.MapNull(types.StringType)
	}
	digests, byKey := fileset.Digests(*manifest), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		// Terraform composes the accents in every string. A name that macOS wrote would otherwise never match the state's.
		byKey[norm.NFC.String(name)] = digests[name]
	}
	return StringMapValue(byKey)
}

func (r FileResults) differences(planned FileResults) string {
	if changed := changedPaths(StringMap(planned.FileDigests), StringMap(r.FileDigests)); len(changed) > 0 {
		return "These files are not as the plan showed them:\n\n" + listPaths(changed)
	}
	return "An executable bit, a link or an empty directory is not as it was in the plan."
}

// changedPaths returns the paths that only one side has, or that have two digests.
func changedPaths(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(name, _ string) bool { return before[name] == after[name] })
	return slices.Sorted(maps.Keys(all))
}

func listPaths(paths []string) string {
	const most = 10
	var lines []string
	for _, name := range paths[:min(len(paths), most)] {
		lines = append(lines, fmt.Sprintf("%q", name))
	}
	if len(paths) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return terminal.Indent(strings.Join(lines, "\n"))
}
