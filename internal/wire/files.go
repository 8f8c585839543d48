package wire

import (
	"maps"
	"slices"
)

// Limits of a config's files. Directories and links count as files.
const (
	MaxFiles     = 20_000
	MaxFileBytes = 2 << 30
	// MaxManifestBytes limits an encoded Manifest, and encoded Downloads.
	MaxManifestBytes = 32 << 20
	// MaxPackBytes limits a Pack, which an agent holds in memory.
	MaxPackBytes = 1 << 20
)

// InputFilesPath is set by the hooks: the directory that has a run's files with relative paths.
const InputFilesPath = "heat_files_path"

// Manifest lists a config's files. Its digest is part of a deployment's, so its JSON must never change for the same files.
type Manifest struct {
	// Entries are sorted by path, in bytes, so a directory comes before what it holds.
	Entries []FileEntry `json:"entries"`
	// OnChange is sorted by path too.
	OnChange []Watch `json:"on_change,omitempty"`
}

// Watch is a script that is owed once a run has changed anything at or below an absolute path.
type Watch struct {
	Path    string `json:"path"`
	Command string `json:"command"`
}

// FileKind is the kind of a FileEntry.
type FileKind string

// Kinds of FileEntry.
const (
	KindFile      FileKind = "file"
	KindDirectory FileKind = "directory"
	KindLink      FileKind = "link"
)

// FileEntry is one file, directory or link.
type FileEntry struct {
	// Path is clean, with forward slashes. A relative one is under the run's InputFilesPath.
	Path string   `json:"path"`
	Kind FileKind `json:"kind"`
	// A file has SHA256, in hex, and Size, or else it holds the value of Input.
	SHA256 string `json:"sha256,omitempty"`
	Size   int64  `json:"size,omitempty"`
	Input  string `json:"input,omitempty"`
	// Target is a link's. Unless the Extras have Links, it is relative, and stays inside the directory that the link was shipped with.
	Target string `json:"target,omitempty"`
	// Mode has the bits of chmod. A link has none.
	Mode uint32 `json:"mode,omitempty"`
	// ModeGiven marks a directory whose mode is the very one that the config names, so that one which exists gets it too.
	ModeGiven bool `json:"mode_given,omitempty"`
	// Owner and Group are names or numbers. Empty means the agent's own user, and the owner's primary group.
	Owner string `json:"owner,omitempty"`
	Group string `json:"group,omitempty"`
	// Purge marks a directory that may hold only what the manifest lists, and what Exclude matches.
	Purge bool `json:"purge,omitempty"`
	// Exclude has the patterns of a directory with Purge, for exclude.Compile.
	Exclude []string `json:"exclude,omitempty"`
	// Substitute has the name of an input for each placeholder in a file. SHA256 and Size are those of the file with its placeholders.
	Substitute map[string]string `json:"substitute,omitempty"`
}

// Inputs names the inputs whose values the entry holds.
func (e FileEntry) Inputs() []string {
	if e.Input != "" {
		return []string{e.Input}
	}
	return slices.Compact(slices.Sorted(maps.Values(e.Substitute)))
}

// Downloads has a signed URL, by SHA-256, for a Manifest and for the content of each of its files that is not empty.
type Downloads map[string]string

// PackedDownloads takes the place of Downloads for a set with many small files.
type PackedDownloads struct {
	// Single has the Manifest, and each content that is in no pack.
	Single Downloads `json:"single"`
	// Packs are in the order of their files' paths.
	Packs []Pack `json:"packs"`
}

// Pack is one object with the contents of several files, end to end. The Manifest has their sizes.
type Pack struct {
	URL string `json:"url"`
	// Contents has the SHA-256 of each.
	Contents []string `json:"contents"`
}
