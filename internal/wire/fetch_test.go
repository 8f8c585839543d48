package wire

import (
	"crypto/ecdh"
	"testing"
)

func TestAPartOpensOnlyInItsOwnPlace(t *testing.T) {
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	read := FileRead{Path: "/var/log/syslog", PublicKey: EncodePublicKey(key.PublicKey())}
	opens := func(as FileRead, index int, size int64) bool {
		sealed, err := read.SealPart(1, Part{FileSize: size, Content: []byte("end")})
		if err != nil {
			t.Fatal(err)
		}
		part, err := as.OpenPart(key, index, sealed)
		return err == nil && string(part.Content) == "end" && part.FileSize == size
	}
	if !opens(read, 1, PartBytes+3) {
		t.Error("it does not open")
	}
	if opens(read, 0, 3) || opens(FileRead{Path: "/etc/shadow"}, 1, PartBytes+3) {
		t.Error("it opens as another part, or for another path")
	}
	for _, size := range []int64{-1, 3, PartBytes + 4, MaxFetchBytes + 1} {
		if opens(read, 1, size) {
			t.Errorf("it opens in a file of %d bytes", size)
		}
	}
}
