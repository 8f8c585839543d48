package tf

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// FileResults are what a plan has of the sources. Terraform plans again in the apply, and gives that second plan
// nothing of the first to compare with. It compares the attributes itself, so they have to cover all that is shipped.
//
// Terraform does not tell a provider which values are sensitive, so no attribute that a plan prints depends on any `content`.
type FileResults struct {
	FileDigests types.Map `tfsdk:"file_digests"`
	// FilesSHA256 is the digest of the manifest.
	FilesSHA256 types.String `tfsdk:"sensitive_files_sha256"`
	// PrintableSHA256 is the same, or null if the manifest may cover a `content`.
	PrintableSHA256 types.String `tfsdk:"files_sha256"`
}

// UnknownFileResults are for files that only the apply can read.
func UnknownFileResults() FileResults {
	return FileResults{types.MapUnknown(types.StringType), types.StringUnknown(), types.StringUnknown()}
}

// StoredFileResults are for files that are known only by the digest of their manifest, which is empty if there are none.
// A manifest does not say which files were given as `content`, so nothing of it is printable.
func StoredFileResults(digest string) FileResults {
	return FileResults{types.MapNull(types.StringType), OptionalString(digest), types.StringNull()}
}

func resultsOf(set *fileset.Set) FileResults {
	if set == nil {
		return StoredFileResults("")
	}
	printable := set.Printable()
	return FileResults{StringMapValue(printable.Files), types.StringValue(set.Digest), OptionalString(printable.Manifest)}
}

func (r FileResults) differences(planned FileResults) string {
	changed := fileset.ChangedPaths(StringMap(planned.FileDigests), StringMap(r.FileDigests))
	if len(changed) == 0 {
		return "An executable bit, a link or an empty directory is not as it was in the plan."
	}
	return "These files are not as the plan showed them:\n\n" + terminal.Indent(fileset.ListPaths(changed))
}
