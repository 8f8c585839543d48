// Package fileset reads the `files` argument, and turns it and the sources that it names into a wire.Manifest.
package fileset

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Set is a manifest, and the way to the content of its files.
type Set struct {
	Manifest wire.Manifest
	// Encoded is the manifest's JSON, and Digest the SHA-256 of that in hex, as wire.Extras has it.
	Encoded []byte
	Digest  string

	specs    []Spec
	contents map[string]*item // by SHA-256
	// Not every agent can install a set that has these.
	purges, hasFreeLinks, substitutes bool
}

// AddTo returns extras that have the set as their files.
func (s *Set) AddTo(extras wire.Extras) wire.Extras {
	extras.Files, extras.Purge, extras.Links = s.Digest, s.purges, s.hasFreeLinks
	extras.OnChange, extras.Substitute = len(s.Manifest.OnChange) > 0, s.substitutes
	return extras
}

// ChangedError is a source that is no longer as it was when it was scanned.
type ChangedError struct{ Path, Source string }

func (e *ChangedError) Error() string {
	return fmt.Sprintf("%q, the source of %q, changed while it was in use; apply again when nothing is writing to it", e.Source, e.Path)
}

// Open returns the content of a file, or the encoded manifest, by its SHA-256. If a source no longer has that digest,
// reading fails with a ChangedError before the last bytes, so that an upload of known length cannot complete.
func (s *Set) Open(digest string) (io.ReadCloser, error) {
	if digest == s.Digest {
		return io.NopCloser(bytes.NewReader(s.Encoded)), nil
	}
	found, known := s.contents[digest]
	switch {
	case !known:
		return nil, fmt.Errorf("no file has the SHA-256 %s", digest)
	case found.source == "":
		return io.NopCloser(bytes.NewReader(found.content)), nil
	}
	file, err := found.open()
	if err != nil {
		return nil, err
	}
	return &checkedReader{ReadCloser: file, item: found, left: found.Size, hash: sha256.New()}, nil
}

type checkedReader struct {
	io.ReadCloser
	item *item
	left int64
	hash hash.Hash
	err  error
}

func (r *checkedReader) Read(buffer []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.ReadCloser.Read(buffer)
	r.hash.Write(buffer[:n])
	r.left -= int64(n)
	switch {
	case err != nil && err != io.EOF:
		r.err = r.item.unreadable(err)
	case r.left > 0 && err == nil:
		return n, nil
	case hex.EncodeToString(r.hash.Sum(nil)) == r.item.SHA256:
		r.err = io.EOF
		return n, nil
	default:
		r.err = r.item.changed()
	}
	return 0, r.err
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
