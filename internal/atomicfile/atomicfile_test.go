package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(got) != content || len(entries) != 1 {
		t.Errorf("the file holds %q, want %q; its directory holds %v", got, content, entries)
	}
}

func TestAFailedWriteLeavesOnlyTheOldFile(t *testing.T) {
	refused := errors.New("refused")
	for _, suffix := range []string{"", ".tmp"} {
		path := filepath.Join(t.TempDir(), "file")
		if err := Write(path, []byte("old"), Options{Suffix: suffix, Sync: true}); err != nil {
			t.Fatal(err)
		}
		err := Write(path, []byte("new"), Options{Suffix: suffix, Prepare: func(*os.File) error { return refused }})
		if !errors.Is(err, refused) {
			t.Errorf("got %v", err)
		}
		wantOnly(t, path, "old")
	}
}

func TestWhatACrashLeftIsRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(os.WriteFile(path+".tmp", []byte("half of"), 0o600), Write(path, []byte("new"), Options{Suffix: ".tmp"})); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, "new")
}
