//go:build linux

package journal

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openOn opens the journal of a disk, and closes it again: it stays readable.
func openOn(t testing.TB, disk string) *Journal {
	t.Helper()
	j, err := Open(filepath.Join(disk, "state"), filepath.Join(disk, "backup"))
	must(t, err)
	j.Close()
	return j
}

func TestTheInstallIDChangesOnlyWithTheDisk(t *testing.T) {
	disk := t.TempDir()
	expect := func(when, want string) {
		t.Helper()
		if got := openOn(t, disk).InstallID; got != want {
			t.Fatalf("%s: got %q, want %q", when, got, want)
		}
	}
	id := openOn(t, disk).InstallID
	if other := openOn(t, t.TempDir()).InstallID; id == "" || other == id {
		t.Fatalf("two disks have the ids %q and %q", id, other)
	}
	must(t, os.Remove(filepath.Join(disk, "backup")))
	expect("without the backup", id)
	must(t, os.RemoveAll(filepath.Join(disk, "state")))
	expect("without the state", id)

	must(t, os.Remove(filepath.Join(disk, "backup")))
	must(t, os.Remove(filepath.Join(disk, "state/install-id")))
	expect("without either copy", "")
	must(t, os.RemoveAll(filepath.Join(disk, "state")))
	expect("with only a backup that has no id", "")
}

func TestAnUnwritableBackupIsNoObstacle(t *testing.T) {
	j, err := Open(t.TempDir(), filepath.Join(t.TempDir(), "missing/backup"))
	must(t, err)
	defer j.Close()
	must(t, j.Save(Record{ID: "a", Phase: Running}))
	if j.InstallID == "" {
		t.Error("there is no install id")
	}
}

func TestOfTwoFilesForARunTheOneThatRepeatsNothingWins(t *testing.T) {
	for _, pair := range [][2]Phase{{Rebooting, Running}, {Rebooting, Unsent}, {Running, Unsent}, {Unsent, Done}, {Running, Done}} {
		disk := t.TempDir()
		runs := openOn(t, disk).runs
		data, err := encodeRecord(Record{ID: "a", Result: &wire.Result{}, Resume: &Resume{}})
		must(t, err)
		for _, phase := range pair {
			must(t, os.WriteFile(recordPath(runs, "a", phase), data, 0o600))
		}
		if got := openOn(t, disk).Phase("a"); got != pair[1] {
			t.Errorf("%v gives %q", pair, got)
		}
	}
}

func TestPruneKeepsWhatIsRecentListedOrOwed(t *testing.T) {
	disk := t.TempDir()
	runs := openOn(t, disk).runs
	const total = 2 * Keep
	for i := range total {
		path := recordPath(runs, fmt.Sprint(i), Done)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(int64(i), 0)))
	}
	j := openOn(t, disk)
	must(t, j.Save(Record{ID: "owed", Phase: Unsent, Result: &wire.Result{}}))
	j.Prune([]string{"0"})
	j = openOn(t, disk)
	for id, want := range map[string]Phase{"0": Done, "1": New, fmt.Sprint(total - Keep - 1): New, fmt.Sprint(total - Keep): Done, "owed": Unsent} {
		if got := j.Phase(id); got != want {
			t.Errorf("run %s is %q, want %q", id, got, want)
		}
	}
}

// The directory was written by the first release, and every later one must open it.
func TestFormat1StillOpens(t *testing.T) {
	disk := t.TempDir()
	must(t, os.CopyFS(disk, os.DirFS("testdata/format1")))
	j := openOn(t, disk)
	for id, want := range map[string]Phase{"a": Done, "b": Unsent, "c": Rebooting, "d": Running, "e": Lost, "f": Done, "g": New} {
		if got := j.Phase(id); got != want {
			t.Fatalf("run %s is %q, want %q", id, got, want)
		}
	}
	unsent, rebooting := j.In(Unsent)[0], j.In(Rebooting)[0]
	got := fmt.Sprintln(j.InstallID, wire.EncodePublicKey(j.PrivateKey.PublicKey()), unsent.Target.URL, unsent.Result.Stdout, rebooting.Resume.BootID, rebooting.Resume.Run.Group)
	if want := "na45xp2xigwvtdoiutmapzvgts-8f2f9804 L+V9o0fNYkMVKNqsX7spBzD/9oSvxM/C7ZCZX1jLO3Q= https://swift.example/result hello boot/7 script\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzRecord(f *testing.F) {
	for _, name := range []string{"a.done", "b.unsent", "c.rebooting", "d.running"} {
		data, err := os.ReadFile("testdata/format1/state/runs/" + name)
		must(f, err)
		_, record, _ := strings.Cut(strings.TrimSuffix(string(data), "}"), `"record":`)
		f.Add(name[:1], record)
	}
	f.Fuzz(func(t *testing.T, key, body string) {
		// With a true checksum, so that the fuzzer gets past it.
		sealed := fmt.Sprintf(`{"format":1,"crc32":%d,"record":%s}`, crc32.ChecksumIEEE([]byte(body)), body)
		for _, phase := range filePhases {
			for _, data := range []string{body, sealed} {
				record, err := decodeRecord([]byte(data), key, phase)
				if record.Phase != phase {
					t.Fatalf("the phase became %q", record.Phase)
				}
				if err != nil {
					continue
				}
				if (phase == Unsent && record.Result == nil) || (phase == Rebooting && record.Resume == nil) {
					t.Fatal("an incomplete record passed")
				}
				encoded, err := encodeRecord(record)
				if err == nil {
					_, err = decodeRecord(encoded, key, phase)
				}
				must(t, err)
			}
		}
	})
}

func FuzzBackup(f *testing.F) {
	f.Add("format 1\ninstall " + withChecksum("abc") + "\nstarted a\ndone b\nstar")
	f.Fuzz(func(t *testing.T, text string) {
		content := parseBackup(text + "\n" + backupLine("last", Running))
		if content.phases["last"] == New || (content.installID != "" && !validInstallID(content.installID)) {
			t.Fatalf("damage spoilt a later line, or passed as an id: %+v", content)
		}
		for key := range content.phases {
			if Key(key) != key {
				t.Fatalf("%q is no safe file name", key)
			}
		}
	})
}
