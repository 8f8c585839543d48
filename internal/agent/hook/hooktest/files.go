package hooktest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// WriteFile writes a file with exactly this mode, and makes its directory.
func WriteFile(t testing.TB, path, content string, mode fs.FileMode) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Exists reports whether anything is at the path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// WantFile checks a file's content and mode.
func WantFile(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := ReadFile(t, path); got != content || info.Mode().Perm() != mode {
		t.Errorf("%s has mode %o and holds %q, want %o and %q", path, info.Mode().Perm(), got, mode, content)
	}
}

// WantNowhere checks that no file under the directories holds the text.
func WantNowhere(t *testing.T, text string, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(ReadFile(t, path), text) {
				t.Errorf("%s holds %q", path, text)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
