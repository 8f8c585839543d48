package fileset

import "github.com/terraformproviderheat/terraform-provider-heat/internal/wire"

// InputFiles returns the entries that are known to hold inputs, with only their paths and those inputs.
func InputFiles(specs []Spec) []wire.FileEntry {
	var files []wire.FileEntry
	for _, spec := range specs {
		file := wire.FileEntry{Path: spec.Key, Input: spec.Input}
		if len(file.Inputs()) > 0 {
			files = append(files, file)
		}
	}
	return files
}
