package bounded

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadAll(t *testing.T) {
	if data, err := ReadAll(strings.NewReader("abc"), 3); string(data) != "abc" || err != nil {
		t.Errorf("at the limit: got %q, %v", data, err)
	}
	long := strings.NewReader("abcdefgh")
	if data, err := ReadAll(long, 3); data != nil || !errors.Is(err, ErrTooLarge) || err.Error() != "larger than the limit of 3 bytes" || long.Len() != 4 {
		t.Errorf("beyond the limit: got %q, %v, with %d bytes unread", data, err, long.Len())
	}
	if data, err := ReadAll(io.MultiReader(strings.NewReader("a"), iotest.ErrReader(io.ErrUnexpectedEOF)), 3); data != nil || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("broken input: got %q, %v", data, err)
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if _, err := ReadFile(path, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: got %v", err)
	}
	if err := os.WriteFile(path, make([]byte, 1<<20+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(path, 2<<20); len(data) != 1<<20+1 || err != nil {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
	if _, err := ReadFile(path, 1<<20); !errors.Is(err, ErrTooLarge) || err.Error() != path+" is larger than the limit of 1 MiB" {
		t.Errorf("large file: got %v", err)
	}
}
