package filestore

import (
	"bytes"
	"crypto/sha256"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A stored set is found by working its layout out again, so these numbers are part of the stored format.
const (
	// smallBytes is the size up to which a file may travel in a pack.
	smallBytes = 128 << 10
	// fewFiles is how many small files a set may have with no pack, so that an agent of 0.3 can fetch it.
	fewFiles = 32
	// packFiles and packBytes limit a pack, and so what a change to one file sends.
	packFiles = 128
	packBytes = wire.MaxPackBytes
)

// The parts of a set that hold no file. Each name ends in the digest of the manifest.
const (
	manifestPart        = "manifest-"
	downloadsPart       = "downloads-"
	packedDownloadsPart = "packed-downloads-"
)

// part is one object with content: a file's, or those of several files end to end, which is a pack.
// Its name follows from its bytes alone, so any owner's part of that name will do as the source of a copy.
type part struct {
	name  string
	size  int64
	files []wire.FileEntry
}

func (p part) isPack() bool { return len(p.files) > 1 }

func newPart(files ...wire.FileEntry) part {
	made := part{name: files[0].SHA256, files: files}
	var digests strings.Builder
	for _, file := range files {
		made.size += file.Size
		digests.WriteString(file.SHA256)
	}
	if made.isPack() {
		made.name = "pack-" + digestOf([]byte(digests.String()))
	}
	return made
}

// contents returns the first file with each content that is not empty, in the order of their paths.
func contents(manifest wire.Manifest) (files []wire.FileEntry) {
	seen := map[string]bool{}
	for _, entry := range manifest.Entries {
		if entry.SHA256 != "" && entry.Size > 0 && !seen[entry.SHA256] {
			seen[entry.SHA256] = true
			files = append(files, entry)
		}
	}
	return files
}

// layOut divides a set's content into parts. A pack has only files of this set, so its URL gives away no others.
func layOut(manifest wire.Manifest) (parts []part) {
	var small []wire.FileEntry
	for _, file := range contents(manifest) {
		if file.Size <= smallBytes {
			small = append(small, file)
		} else {
			parts = append(parts, newPart(file))
		}
	}
	if len(small) > fewFiles {
		return append(parts, pack(small)...)
	}
	for _, file := range small {
		parts = append(parts, newPart(file))
	}
	return parts
}

// pack cuts a row of files in two until each piece fits a pack. The cut is before the path with the lowest hash,
// rather than in the middle, so that a file which is added, changed or removed leaves the other packs as they were.
func pack(files []wire.FileEntry) []part {
	var size int64
	for _, file := range files {
		size += file.Size
	}
	if len(files) <= packFiles && size <= packBytes {
		return []part{newPart(files...)}
	}
	cut, lowest := 1, sha256.Sum256([]byte(files[1].Path))
	for i := 2; i < len(files); i++ {
		hash := sha256.Sum256([]byte(files[i].Path))
		if bytes.Compare(hash[:], lowest[:]) < 0 {
			cut, lowest = i, hash
		}
	}
	return append(pack(files[:cut]), pack(files[cut:])...)
}

// downloadsName names the part that has the signed URLs of a set.
func downloadsName(manifest string, packed bool) string {
	if packed {
		return packedDownloadsPart + manifest
	}
	return downloadsPart + manifest
}
