//go:build linux

package install

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestDrift(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	entries := []wire.FileEntry{directory("/d"), m.file("/d/f", "one"), link("/d/l", "f"), m.file("/edited", "e"), m.file("/used", "u")}
	script := func() {
		m.write("edited", "password")
		m.must(os.Remove(m.path("used")))
	}
	for want, change := range map[string]func(){
		"":                             func() { m.must(os.Chtimes(m.path("d/f"), time.Now(), time.Now())); m.write("d/other", "") },
		"/d/f: mode 0600, was 0644":    func() { m.must(os.Chmod(m.path("d/f"), 0o600)) },
		"/d: owner 7:8, was 0:0":       func() { m.must(os.Chown(m.path("d"), 7, 8)) },
		"/edited: content changed":     func() { m.write("edited", "e") },
		"/d/l: removed":                func() { m.must(os.Remove(m.path("d/l"))) },
		"/d/l: now a file, was a link": func() { m.must(os.Remove(m.path("d/l"))); m.write("d/l", "") },
		"/d/f: content changed": func() { // with the same size and date
			was, _ := look(m.path("d/f"))
			m.write("d/f", "two")
			m.must(os.Chtimes(m.path("d/f"), time.Time{}, time.Unix(0, was.Modified)))
		},
	} {
		m.must(m.run(m.newRun("a", wire.ActionUpdate, entries...), script))
		m.equal(m.drift("a"), "")
		change()
		m.equal(m.drift("a"), want)
		m.equal(m.drift("a"), want)
		m.restart()
		m.equal(m.drift("a"), want)
	}
	stored, _ := os.ReadFile(m.installer.ledgerPath("a"))
	m.equal(strings.Contains(string(stored), digestOf([]byte("password"), "")), false)
}

func TestAnUnchangedFileIsNotRead(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/f", "one"))
	noReading, cancel := context.WithCancel(t.Context())
	cancel()
	held := m.installer.ledgers["a"].Paths[m.path("f")]
	m.equal(held.difference(noReading, m.path("f")), "")
	m.write("f", "two")
	m.equal(held.difference(noReading, m.path("f")), "cannot be read")
	m.equal(m.drift("a"), "/f: content changed")
	m.equal(held.difference(noReading, m.path("f")), "content changed")
}

func (m *machine) isRepairable(deployment string) bool {
	m.installer.Scan(m.Context())
	drift, _ := m.installer.Drift()
	return !drift[deployment].NoRepair
}

func TestWhatChangesDuringAnotherRunIsReportedAndNotRepaired(t *testing.T) {
	m := newMachine(t)
	entries := []wire.FileEntry{m.file("/by-hand", "x"), m.file("/by-run", "x"), m.file("/by-one-off", "x"), m.file("/by-delete", "x")}
	m.deploy("a", entries...)
	m.write("by-hand", "y")
	m.must(m.run(m.newRun("", wire.ActionCreate), func() { m.write("by-one-off", "y") }))
	m.must(m.run(m.newRun("b", wire.ActionDelete), func() { m.must(os.Remove(m.path("by-delete"))) }))
	const repairable = "/by-delete: removed\n/by-hand: content changed\n/by-one-off: content changed"
	m.equal(m.drift("a"), repairable)
	m.equal(m.isRepairable("a"), true)

	m.must(m.run(m.newRun("b", wire.ActionCreate), func() { m.write("by-run", "y") }))
	m.restart()
	m.equal(m.drift("a"), "/by-run: content changed (while \"name-b\" ran)\n"+repairable)
	m.equal(m.isRepairable("a"), false)
	m.write("by-run", "x")
	m.equal(m.isRepairable("a"), true)

	_, err := m.installer.Begin(t.Context(), m.newRun("c", wire.ActionCreate))
	m.must(err)
	m.write("by-run", "z")
	m.restart() // a kill
	m.equal(m.drift("a"), "/by-run: content changed (while \"name-c\" ran)\n"+repairable)
	m.deploy("a", entries...)
	m.equal(m.drift("a"), "")
}

func TestWhatPythonRewritesIsNoDrift(t *testing.T) {
	m := newMachine(t)
	entries := []wire.FileEntry{purged("/app"), m.file("/app/a.py", "a"), m.file("/app/__pycache__/a.cpython-311.pyc", "old"), directory("/app/sub")}
	m.deploy("a", entries...)
	for _, name := range []string{"__pycache__/a.cpython-311.pyc", "__pycache__/a.cpython-313.pyc", "sub/__pycache__/b.cpython-311.pyc"} {
		m.write("app/"+name, "rewritten")
	}
	m.equal(m.drift("a"), "")
	m.write("app/a.py", "b")
	m.equal(m.drift("a"), "/app/a.py: content changed")
	m.deploy("a", entries...)
	m.equal(m.copies(), "/app/a.py=b")
}

func TestFitDrift(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 4))
	for _, deployments := range []int{1, 5, 200, 600} {
		drift := map[string]wire.Drift{}
		for i := range deployments {
			drift[fmt.Sprintf("%036d", i)] = wire.Drift{RunID: fmt.Sprintf("%036d", i), Text: strings.Repeat(strings.Repeat("é\"\x01", random.IntN(300))+"\n", 1+random.IntN(4))}
		}
		const room = 40_000
		fitted := FitDrift(drift, room)
		if size := len(wire.Encode(fitted)); size > room || len(fitted) < min(deployments, 350) {
			t.Errorf("%d of %d deployments take %d bytes", len(fitted), deployments, size)
		}
		for id, entry := range fitted {
			if entry.Text == "" || entry.RunID != id || !strings.HasPrefix(drift[id].Text, strings.TrimSuffix(entry.Text, "[more]")) {
				t.Errorf("%s became %+v", id, entry)
			}
		}
	}
}

// The sample is from a run that a crash cut short, after the first of its two renames.
func TestTheStoredFormatIsRead(t *testing.T) {
	m := newMachine(t)
	sample := m.sample("ledger-1.json")
	m.must(os.Mkdir(filepath.Join(m.state, backupsDir), 0o700))
	for name, content := range map[string]string{"shop.json": string(sample), "backups/FIRST": "original", "backups/SECOND": "theirs"} {
		m.must(os.WriteFile(filepath.Join(m.state, name), []byte(content), 0o600))
	}
	for name, content := range map[string]string{"conf": "one", "app/new": "one", "next": "theirs", ".heat-agent-TOKEN/TOKEN-1": "one"} {
		m.write(name, content)
	}
	m.restart()
	m.holds("app/ app/new=one conf=one next=theirs")
	m.equal(m.drift("shop"), "check failed with exit code 3") // it does not say whether the deployment has secret inputs
	check, _ := m.installer.NextCheck()
	m.equal(wire.Text(check.Config.Config), "systemctl is-active shop")
	m.destroy("shop")
	m.holds("conf=original(600) next=theirs")
	m.equal(tree(m.state), "backups/(700)")
}

func TestTheStoredFormatOfAPurgeIsRead(t *testing.T) {
	m := newMachine(t)
	m.must(os.WriteFile(m.installer.ledgerPath("shop"), m.sample("ledger-1-purge.json"), 0o600))
	for _, name := range []string{"app/a.log", "app/built", "app/stray"} {
		m.write(name, "x")
	}
	m.restart()
	m.equal(m.drift("shop"), "/app/current: removed (while \"other\" ran)\n/app/stray: not in the source")
	m.destroy("shop")
	m.equal(m.notices[0], "A copy is kept.")
}

func (m *machine) sample(name string) []byte {
	stored, err := os.ReadFile(filepath.Join("testdata", name))
	m.must(err)
	return []byte(strings.NewReplacer("/ROOT", m.root, "1111", fmt.Sprint(os.Geteuid()), "2222", fmt.Sprint(os.Getegid())).Replace(string(stored)))
}

func TestALedgerThatCannotBeReadStopsOnlyItsDeployment(t *testing.T) {
	for content, reason := range map[string]string{`{"format":2,"paths":{}}`: "newer agent", `{"format":1,"pa`: "damaged"} {
		m := newMachine(t)
		m.must(os.WriteFile(m.installer.ledgerPath("a"), []byte(content), 0o600))
		var err error
		m.installer, err = Open(m.state)
		m.fails(err, reason)
		m.fails(m.try("a", m.file("/f", "x")), reason)
		m.fails(m.try("a"), reason)
		m.deploy("b", m.file("/g", "x"))
		m.must(os.Remove(m.installer.ledgerPath("a")))
		m.deploy("a", m.file("/f", "x"))
	}
}
