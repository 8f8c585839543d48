package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADraftReplacesItsFileOnlyAtCommit(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "log")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(path, []byte("old"), 0o644))
	for _, want := range []string{"old", "new"} {
		draft, err := NewDraft(path)
		must(err)
		_, err = draft.Write([]byte("new"))
		must(err)
		if want == "new" {
			must(draft.Commit())
		}
		draft.Discard()
		got, err := os.ReadFile(path)
		must(err)
		entries, err := os.ReadDir(dir)
		must(err)
		if string(got) != want || len(entries) != 1 {
			t.Errorf("the file has %q, want %q, and the directory %v", got, want, entries)
		}
	}
	info, err := os.Stat(path)
	must(err)
	if info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
