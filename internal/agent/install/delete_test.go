//go:build linux

package install

import (
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestADeleteGetsTheFilesThatAreMissing(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/app/old", "1"), m.file("/app/lost", "1"), m.file("/app/kept", "1"))
	m.deploy("b", m.file("/theirs", "b"))
	next := []wire.FileEntry{m.file("/app/lost", "2"), m.file("/app/kept", "2"), m.file("/app/bin/uninstall", "2"), m.file("/theirs", "2")}
	m.fails(m.try("a", next...), `"name-b"`)
	m.must(os.Remove(m.path("app/lost")))
	m.must(m.run(m.newRun("a", wire.ActionDelete, next...), func() {
		m.holds("app/ app/bin/ app/bin/uninstall=2 app/kept=1 app/lost=2 app/old=1 theirs=b")
	}))
	m.holds("theirs=b")
}

func TestWhatFailedACreateDoesNotStopItsDelete(t *testing.T) {
	m := newMachine(t)
	entry := with(m.file("/f", "x"), 0o644, "no-such-user")
	m.fails(m.try("a", entry), "no-such-user", "earlier deployment")
	m.must(m.run(m.newRun("a", wire.ActionDelete, entry), func() { m.holds("") }))
	m.equal(strings.Contains(strings.Join(m.notes, ""), "no-such-user"), true)
}

func TestADamagedLedgerDoesNotStopADelete(t *testing.T) {
	m := newMachine(t)
	m.write("f", "original")
	m.deploy("a", m.file("/f", "x"))
	m.must(os.WriteFile(m.installer.ledgerPath("a"), []byte("{"), 0o600))
	m.must(os.WriteFile(m.installer.ledgerPath("b"), []byte(`{"format":2}`), 0o600))
	m.installer, _ = Open(m.state)
	m.must(m.run(m.newRun("a", wire.ActionDelete, m.file("/f", "x")), nil))
	m.holds("f=x")
	m.equal(strings.Contains(strings.Join(m.notices, ""), "damaged"), true)
	m.equal(strings.Contains(tree(m.state), "=original"), true)
	m.fails(m.run(m.newRun("b", wire.ActionDelete), nil), "newer agent")
}
