//go:build linux

package install

import (
	"net/http"
	"os"
	"testing"
)

func TestWhatReplacedADestroyedDeploymentsFileIsPutBack(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", m.file("/left", "a"), m.file("/rewritten", "a"), m.file("/by-one-off", "a"))
	m.installer.SetDeployments([]string{"b"})
	m.write("rewritten", "theirs")
	m.deploy("", m.file("/by-one-off", "one-off"))
	m.deploy("b", m.file("/left", "b"), m.file("/rewritten", "b"), m.file("/by-one-off", "b"))
	m.destroy("b")
	m.holds("by-one-off=one-off rewritten=theirs")
	m.equal(tree(m.state+"/"+backupsDir), "")
	m.restart()
	m.equal(len(m.installer.ledgers), 0)
}

func TestAFileThatAppearsDuringTheDownloadIsNotLost(t *testing.T) {
	m := newMachine(t)
	slow := m.file("/z", "shipped")
	m.intercept = func(_ http.ResponseWriter, name string, count int) bool {
		if name == slow.SHA256 && count == 1 {
			m.write("z", "theirs")
		}
		return false
	}
	m.fails(m.try("a", m.file("/a", "new"), slow), m.path("z"), "appeared")
	m.holds("z=theirs")
	m.deploy("a", slow)
	m.destroy("a")
	m.holds("z=theirs")
}

func TestTheDriftOfASharedDirectoryIsRepaired(t *testing.T) {
	m := newMachine(t)
	m.deploy("a", directory("/d"))
	m.deploy("b", directory("/d"))
	m.must(os.Chmod(m.path("d"), 0o777))
	m.equal(m.drift("a"), "/d: mode 0777, was 0755")
	m.deploy("a", directory("/d"))
	m.holds("d/")
	m.equal(m.drift("a")+m.drift("b"), "")
}
