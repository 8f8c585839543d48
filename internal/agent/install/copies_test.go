//go:build linux

package install

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// copies describes those of all runs, each once.
func (m *machine) copies() string {
	var all []string
	for name, value := range valuesUnder(filepath.Join(m.state, copiesDir)) {
		_, name, _ = strings.Cut(name, m.root)
		all = append(all, name+value)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func TestACopyHasWhatIsWrittenUntilTheFileIsClosed(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/app.db", "empty"))
	open, err := os.OpenFile(m.path("app.db"), os.O_WRONLY|os.O_APPEND, 0)
	m.must(err)
	next := m.file("/other", "slow")
	m.intercept = func(_ http.ResponseWriter, name string, _ int) bool {
		if name == next.SHA256 {
			_, _ = open.WriteString(", during the download")
		}
		return false
	}
	m.deploy("a", next)
	_, err = open.WriteString(", after")
	m.must(err)
	m.must(open.Close())
	m.holds("other=slow")
	_, named, _ := strings.Cut(m.notices[0], "keeps a copy: ")
	content, _ := os.ReadFile(named)
	m.equal(string(content), "empty, during the download, after")
}

func TestAFileWithAnotherNameIsReallyCopied(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/f", "shipped"), m.file("/same", "old"), m.file("/mode", "x"))
	m.write("f", "edited")
	m.write("same", "new")
	m.must(os.Chmod(m.path("mode"), 0o600))
	m.must(os.Link(m.path("f"), m.path("twin")))
	m.deploy("a", m.file("/f", "shipped"), m.file("/same", "new"), m.file("/mode", "x"))
	m.write("twin", "later")
	m.equal(m.copies(), "/f=edited")
}

func TestOldCopiesMakeRoomAndTooLargeOnesChangeNothing(t *testing.T) {
	defer func(limit int64) { maxCopyBytes = limit }(maxCopyBytes)
	maxCopyBytes = 2*pageBytes + 100
	m := newMachine(t)
	entries := []wire.FileEntry{m.file("/db", "shipped"), m.file("/version", "1")}
	m.deploy("a", entries...)
	for i := range 3 {
		m.write("db", fmt.Sprint(i))
		m.deploy("a", entries...)
	}
	m.equal(m.copies(), "/db=1 /db=2")
	m.write("db", strings.Repeat("x", 2*pageBytes))
	before := tree(m.root)
	m.fails(m.try("a", entries[0], m.file("/version", "2")), "nothing was changed", m.path("db"), "has room for")
	m.fails(m.run(m.newRun("a", wire.ActionDelete), nil), "nothing was changed")
	m.holds(before)
	m.equal(m.copies(), "/db=1 /db=2")
}

func TestAFailedRunsSecretIsNeitherKeptNorPutBack(t *testing.T) {
	for _, successor := range []string{"name-a", "renamed"} {
		for _, killed := range []bool{false, true} {
			m := newMachine(t)
			m.write("token", "first\n") // as a script used to write it
			token := wire.FileEntry{Path: "/token", Kind: wire.KindFile, Input: "secret", Mode: 0o600}
			m.inputs = []wire.Input{wire.TextInput("secret", "first")}
			run := m.newRun("a", wire.ActionCreate, token)
			_, err := m.installer.Begin(t.Context(), run)
			m.must(err)
			m.write("token", "first and more")
			if !killed {
				m.must(m.installer.End(t.Context(), run, false))
			}
			m.restart()
			m.installer.SetDeployments([]string{"b"})
			m.inputs = []wire.Input{wire.TextInput("secret", "second")}
			run = m.newRun("b", wire.ActionCreate, token)
			run.Config.Name = successor
			m.must(m.run(run, nil))
			m.holds("token=second(600)")
			m.equal(strings.Contains(fmt.Sprint(valuesUnder(m.state)), "first"), false)
			m.deploy("b")
			m.holds("")
		}
	}
}

func TestAOneOffsSecretIsNeitherBackedUpNorCopied(t *testing.T) {
	m := newMachine(t)
	m.inputs = []wire.Input{wire.TextInput("secret", "hunter2")}
	token := func(name string) wire.FileEntry {
		return wire.FileEntry{Path: name, Kind: wire.KindFile, Input: "secret", Mode: 0o644}
	}
	m.deploy("", token("/replaced"), token("/app/purged"), token("/rewritten"))
	m.write("rewritten", "theirs")
	m.restart()
	m.deploy("a", m.file("/replaced", "x"), m.file("/rewritten", "x"), purged("/app"))
	m.equal(strings.Contains(fmt.Sprint(valuesUnder(m.state)), "hunter2"), false)
	m.destroy("a")
	m.holds("app/ rewritten=theirs")
}
