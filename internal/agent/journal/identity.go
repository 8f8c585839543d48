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
	path := filepath.Join(dir, "install-id")
	stored, _ := os.ReadFile(path) // unreadable is the same as damaged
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
	if err := WriteFile(path, []byte(id+"\n")); err != nil {
		return "", err
	}
	return id, SyncDir(filepath.Dir(dir))
}

// withChecksum keeps a damaged id from passing for a new one.
func withChecksum(text string) string {
	return fmt.Sprintf("%s-%08x", text, crc32.ChecksumIEEE([]byte(text)))
}

func validInstallID(id string) bool {
	text, _, _ := strings.Cut(id, "-")
	return text != "" && id == withChecksum(text)
}

// loadKey replaces a damaged key. The provider notices, as it pins the key's fingerprint.
func loadKey(dir string) (*ecdh.PrivateKey, error) {
	path := filepath.Join(dir, "key")
	stored, _ := os.ReadFile(path) // unreadable is the same as damaged
	if raw, err := base64.StdEncoding.DecodeString(string(stored)); err == nil {
		if key, err := ecdh.X25519().NewPrivateKey(raw); err == nil {
			return key, nil
		}
	}
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	return key, WriteFile(path, []byte(base64.StdEncoding.EncodeToString(key.Bytes())+"\n"))
}
