package wire

import (
	"bytes"
	"crypto/ecdh"
	"encoding/json"
	"testing"
)

func newRead(t *testing.T, path string) (FileRead, *ecdh.PrivateKey) {
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	return FileRead{Path: path, PublicKey: EncodePublicKey(key.PublicKey())}, key
}

func TestSealedFileOpensOnlyForItsRequest(t *testing.T) {
	read, key := newRead(t, "/token")
	for _, content := range [][]byte{{}, bytes.Repeat([]byte{0xff}, MaxReadBytes)} {
		sealed, err := read.Seal(content)
		if err != nil {
			t.Fatal(err)
		}
		if opened, err := read.Open(key, sealed); err != nil || !bytes.Equal(opened, content) {
			t.Errorf("%d bytes opened as %d: %v", len(content), len(opened), err)
		}
		if fitted := (Result{Outputs: map[string]json.RawMessage{OutputSealedFile: Quote(sealed)}}).Fit(); fitted.Reason != "" {
			t.Error(fitted.Reason)
		}
		again, otherKey := newRead(t, read.Path)
		if _, err := again.Open(otherKey, sealed); err == nil {
			t.Error("it opened for a later read of the same path")
		}
		if _, err := (FileRead{Path: "/other", PublicKey: read.PublicKey}).Open(key, sealed); err == nil {
			t.Error("it opened for another path")
		}
	}
	if _, err := read.Open(key, ""); err == nil {
		t.Error("no answer passed for an empty file")
	}
}
