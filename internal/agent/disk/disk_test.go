//go:build linux

package disk

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const mounts = `22 1 254:1 / / rw,relatime shared:1 - ext4 /dev/vda1 rw
23 22 0:5 / /proc rw - proc proc rw
24 22 0:6 / /run rw - tmpfs tmpfs rw
25 22 254:1 /srv /bound rw - ext4 /dev/vda1 rw
26 22 7:0 / /snap/core ro - squashfs /dev/loop0 ro,errors=continue
27 22 0:7 / /var/lib/docker/merged rw - overlay overlay rw
28 22 0:8 / /mnt/my\040share rw shared:2 master:3 - nfs4 server:/share rw,hard
`

func TestEachFileSystemThatKeepsWritesIsSyncedOnce(t *testing.T) {
	want := []fileSystem{{"254:1", "/", "/dev/vda1"}, {"0:8", "/mnt/my share", "server:/share"}}
	if got := parseMounts(mounts); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// newSyncer syncs by running a shell script, which gets the mount point as $0. Only / is local, and its disk is always busy.
func newSyncer(t *testing.T, script string) (s *Syncer, dir string) {
	dir = t.TempDir()
	s = NewSyncer()
	s.mountInfo = filepath.Join(dir, "mountinfo")
	if err := os.WriteFile(s.mountInfo, []byte(mounts), 0o600); err != nil {
		t.Fatal(err)
	}
	s.command = func(mountPoint string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "sh", "-c", script, mountPoint)
		command.Dir = dir
		return command
	}
	s.sectorsWritten = func(mounted fileSystem) (string, bool) {
		if mounted.mountPoint == "/" {
			return time.Now().String(), true
		}
		return "", false
	}
	return s, dir
}

func TestASlowDiskIsWaitedForAndAHungMountIsNot(t *testing.T) {
	s, dir := newSyncer(t, `[ "$0" = / ] || { echo >>hung; exec sleep 600; }; until [ -e hung ]; do sleep 0.1; done; sleep 0.2; echo >>synced`)
	s.patience = 20 * time.Millisecond
	for range 2 {
		doubts, err := s.Sync()
		if err != nil || len(doubts) != 1 || !strings.Contains(doubts[0], "under /mnt/my share,") {
			t.Fatalf("got %q, %v", doubts, err)
		}
	}
	synced, _ := os.ReadFile(filepath.Join(dir, "synced"))
	hung, _ := os.ReadFile(filepath.Join(dir, "hung"))
	if len(synced) != 2 || len(hung) != 1 {
		t.Errorf("the disk was synced %d times, and %d processes wait for the mount", len(synced), len(hung))
	}
}

func TestOnlyALocalDisksErrorIsAFailure(t *testing.T) {
	s, _ := newSyncer(t, `echo "heat-agent: input/output error" >&2; exit 1`)
	doubts, err := s.Sync()
	if err == nil || err.Error() != "what was written under / may not be on the disk: input/output error" {
		t.Errorf("the error is %v", err)
	}
	if len(doubts) != 1 || !strings.HasSuffix(doubts[0], "loss of power: input/output error.") {
		t.Errorf("the doubts are %q", doubts)
	}
}
