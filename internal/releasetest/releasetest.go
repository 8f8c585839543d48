// Package releasetest gives tests the samples of what each release stored, which are in testdata/released.
package releasetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// The commits of the releases, which tests build in order to upgrade from them.
const (
	Release020 = "73c5b4e"
	Release030 = "ed680ec"
)

// Root returns the top of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "GNUmakefile")); missing == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside the repository")
	return ""
}

// Paths returns the sample of that name from each release that has one.
func Paths(t testing.TB, name string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Root(t), "testdata", "released", "*", name))
	if len(paths) == 0 {
		t.Fatalf("no release has a %s", name)
	}
	return paths
}

// Read returns a sample's bytes.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

// Open decodes a sample.
func Open[T any](t testing.TB, path string) (opened T) {
	t.Helper()
	if err := json.Unmarshal(Read(t, path), &opened); err != nil {
		t.Fatalf("%s does not open: %v", path, err)
	}
	return opened
}

// OpensWhole fails if reading and writing a release's sample loses or changes anything.
func OpensWhole[T any](t testing.TB, name string) {
	t.Helper()
	for _, path := range Paths(t, name) {
		opened := Open[T](t, path)
		if !jsonvalue.Equal(opened, json.RawMessage(Read(t, path))) {
			t.Errorf("%s opens as %s", path, jsonvalue.Canonical(opened))
		}
	}
}
