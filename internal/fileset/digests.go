package fileset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Digests returns the SHA-256 of each file by its path. A file that holds an input, which may be secret, has none.
func Digests(manifest wire.Manifest) map[string]string {
	digests := map[string]string{}
	for _, entry := range manifest.Entries {
		if entry.SHA256 != "" {
			// Terraform composes the accents in every string. A name that macOS wrote would otherwise never match the state's.
			digests[norm.NFC.String(entry.Path)] = entry.SHA256
		}
	}
	return digests
}

// Printable are the digests of a set against which the content of no entry can be guessed.
type Printable struct {
	// Files has those of the files that come from a source, by path.
	Files map[string]string
	// Manifest is empty if any entry has content.
	Manifest string
}

// Printable returns what a plan may show of the set.
func (s *Set) Printable() Printable { return PrintableOf(s.specs, Digests(s.Manifest), s.Digest) }

// PrintableOf takes the entries of a set, its Digests, and the digest of its manifest.
func PrintableOf(specs []Spec, files map[string]string, manifest string) Printable {
	printable := Printable{Files: maps.Clone(files), Manifest: manifest}
	for _, spec := range specs {
		if spec.hasContent() {
			delete(printable.Files, spec.Path)
			printable.Manifest = ""
		}
	}
	return printable
}

// ChangedPaths returns the paths that only one side has, or that have two digests.
func ChangedPaths(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(name, _ string) bool { return before[name] == after[name] })
	return slices.Sorted(maps.Keys(all))
}

// ListPaths quotes the first few paths, each on a line of its own.
func ListPaths(paths []string) string {
	const most = 10
	var lines []string
	for _, name := range paths[:min(len(paths), most)] {
		lines = append(lines, fmt.Sprintf("%q", name))
	}
	if len(paths) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(lines, "\n")
}
