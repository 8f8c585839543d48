//go:build linux

package install

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func purged(name string, exclude ...string) wire.FileEntry {
	entry := directory(name)
	entry.Purge, entry.Exclude = true, exclude
	return entry
}

func TestPurgeRemovesStraysOfEveryKindAndFollowsNoLink(t *testing.T) {
	m := newMachine(t)
	for _, name := range []string{"app/old/deep/f", "app/now-a-file/f", "app/mixed/f", "app/mixed/a.log", "app/.git/HEAD", "app/inner/a.log", "app/inner/keep", "outside/f"} {
		m.write(name, "x")
	}
	m.must(os.Symlink("../outside", m.path("app/link")))
	m.must(os.Symlink("../outside", m.path("app/now-a-dir")))
	m.must(unix.Mkfifo(m.path("app/pipe"), 0o644))
	m.deploy("b", m.file("/app/theirs/f", "b"))
	entries := []wire.FileEntry{
		purged("/app", "*.log"), m.file("/app/now-a-file", "a"), directory("/app/now-a-dir"), m.file("/app/now-a-dir/f", "a"), purged("/app/inner", "keep"),
	}
	m.deploy("a", entries...)
	m.holds("app/ app/.git/ app/.git/HEAD=x app/inner/ app/inner/keep=x app/mixed/ app/mixed/a.log=x app/now-a-dir/ app/now-a-dir/f=a " +
		"app/now-a-file=a app/pipe->(644) app/theirs/ app/theirs/f=b outside/ outside/f=x")
	m.equal(m.copies(), "/app/inner/a.log=x /app/link->../outside /app/mixed/f=x /app/now-a-dir->../outside /app/now-a-file/f=x /app/old/deep/f=x")
	m.equal(m.drift("a")+m.drift("b"), "")

	m.must(m.run(m.newRun("a", wire.ActionUpdate, entries...), func() { m.write("app/built/f", "by the script") }))
	m.write("app/new/deep/f", "x")
	m.write("app/b.log", "x")
	m.restart()
	m.equal(m.drift("a"), "/app/new: not in the source")
	m.destroy("a")
	m.equal(strings.Contains(tree(m.root), "app/new/deep/f=x"), true)
}

func TestPurgeIsRefusedWhereItWouldLeadElsewhere(t *testing.T) {
	m := newMachine(t)
	m.write("real/f", "x")
	m.must(os.Symlink("real", m.path("link")))
	m.fails(m.try("a", purged("/link")), "is a link")
	m.holds("link->real real/ real/f=x")
	m.must(os.Symlink("/", m.path("top")))
	_, err := m.installer.purgedDirs([]wire.FileEntry{purged(m.path("top/etc"))})
	m.fails(err, "system's own files from /etc")
}

func TestPurgeCrossesNoMount(t *testing.T) {
	m := newMachine(t)
	m.write("data/f", "x")
	m.write("app/a b/hidden", "")
	m.write("app/file", "")
	m.bind("data", "app/a b")
	m.bind("data/f", "app/file")
	m.deploy("a", purged("/app"))
	m.holds("app/ app/a b/ app/a b/f=x app/file=x data/ data/f=x")
	m.equal(m.drift("a"), "")
}

func TestALinkChangesInOneStepAndNeverLeadsToHalfARelease(t *testing.T) {
	m := newMachine(t)
	release := func(name string) []wire.FileEntry {
		return []wire.FileEntry{link("/current", m.path("releases/"+name)), m.file("/releases/"+name+"/z", name)}
	}
	m.deploy("a", release("1")...)
	var seen string
	beforeStep = func() {
		content, err := os.ReadFile(m.path("current/z"))
		m.must(err)
		seen += string(content)
	}
	defer func() { beforeStep = func() {} }()
	m.deploy("a", release("2")...)
	m.equal(seen, "11122")
	m.holds("current->" + m.path("releases/2") + " releases/ releases/2/ releases/2/z=2")
}
