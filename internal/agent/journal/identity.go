//go:build linux

package journal

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// loadInstallID makes a new id only on a disk that shows no trace of an earlier one, since a new id means a rebuilt machine.
func loadInstallID(dir string, copied backupContent) (string, error) {
	stored, _ := os.ReadFile(filepath.Join(dir, "install-id")) // unreadable is the same as damaged
	if id := strings.TrimSpace(string(stored)); validInstallID(id) {
		return id, nil
	}
	id := copied.installID
	if id == "" {
		usedBefore := slices.ContainsFunc([]string{"install-id", "key", "runs"}, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
		if usedBefore || copied.exists {
			return "", nil
		}
		id = withChecksum(strings.ToLower(rand.Text()))
	}
	return id, storeInstallID(dir, id)
}

func storeInstallID(dir, id string) error {
	if err := WriteFile(filepath.Join(dir, "install-id"), []byte(id+"\n")); err != nil {
		return err
	}
	_ = SyncDir(filepath.Dir(dir)) // the directory may be new, and its parent may not be ours to read
	return nil
}

// withChecksum appends a CRC, so that a damaged install id is not taken for that of a rebuilt machine.
func withChecksum(text string) string {
	return fmt.Sprintf("%s-%08x", text, crc32.ChecksumIEEE([]byte(text)))
}

func validInstallID(id string) bool {
	text, _, _ := strings.Cut(id, "-")
	return text != "" && id == withChecksum(text)
}

// loadKey reads the machine's private key, or makes one if it is missing or damaged. The provider notices a new key,
// as it pins the fingerprint.
func loadKey(dir string) (*ecdh.PrivateKey, error) {
	stored, _ := os.ReadFile(filepath.Join(dir, "key")) // unreadable is the same as damaged
	if raw, err := base64.StdEncoding.DecodeString(string(stored)); err == nil {
		if key, err := ecdh.X25519().NewPrivateKey(raw); err == nil {
			return key, nil
		}
	}
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	return key, storeKey(dir, key)
}

func storeKey(dir string, key *ecdh.PrivateKey) error {
	return WriteFile(filepath.Join(dir, "key"), []byte(base64.StdEncoding.EncodeToString(key.Bytes())+"\n"))
}
