//go:build linux

package readfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestASnapshotOfTheKernelsFilesHasWhatAReadGives(t *testing.T) {
	for _, path := range []string{"/proc/version", "/sys/devices/system/cpu/online"} {
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		snapshot, err := Take(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := snapshot.Part(t.Context(), 0)
		if err != nil || string(got) != string(want) || snapshot.Size() != int64(len(want)) {
			t.Errorf("%s has %d bytes, %q: %v", path, snapshot.Size(), got, err)
		}
		snapshot.Close()
	}
}

func TestASnapshotRefusesAFilePastTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, wire.MaxFetchBytes+1); err != nil {
		t.Fatal(err)
	}
	_, err := Take(t.Context(), path)
	if err == nil || !strings.Contains(err.Error(), "the limit is 2 GiB") {
		t.Errorf("got %v", err)
	}
}
