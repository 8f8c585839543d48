//go:build linux

package install

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestValidate(t *testing.T) {
	file := func(name string, size int64) wire.FileEntry {
		return wire.FileEntry{Path: name, Kind: wire.KindFile, SHA256: digestOf([]byte("x"), ""), Size: size}
	}
	for _, test := range []struct {
		refusal string
		entries []wire.FileEntry
	}{
		{"", []wire.FileEntry{file("..b", 1), directory("/a"), directory("/a/b"), link("/a/b/l", "../c"), link("/a/loop", "loop")}},
		{"clean", []wire.FileEntry{file("../a", 1)}},
		{"clean", []wire.FileEntry{file("/a/../b", 1)}},
		{"clean", []wire.FileEntry{file("", 1)}},
		{"clean", []wire.FileEntry{file("a\x00", 1)}},
		{"too long", []wire.FileEntry{file(strings.Repeat("a", 256), 1)}},
		{"only be a directory", []wire.FileEntry{file("/", 1)}},
		{"order", []wire.FileEntry{file("b", 1), file("a", 1)}},
		{"twice", []wire.FileEntry{file("a", 1), file("a", 1)}},
		{"size", []wire.FileEntry{file("a", -1)}},
		{"size", []wire.FileEntry{file("a", wire.MaxFileBytes+1)}},
		{"digest", []wire.FileEntry{file("a", 0)}},
		{"digest", []wire.FileEntry{{Path: "a", Kind: wire.KindFile, SHA256: "../key", Size: 1}}},
		{"mode", []wire.FileEntry{with(file("a", 1), 0o10000, "")}},
		{"kind", []wire.FileEntry{{Path: "a", Kind: "device"}}},
		{"not a directory", []wire.FileEntry{link("a", "b"), file("a/c/d", 1)}},
		{"", []wire.FileEntry{link("/a/l", "../b"), link("a", "/etc")}},
		{"not a path", []wire.FileEntry{link("a", "")}},
		{"purge", []wire.FileEntry{purged("a")}},
		{"limit", make([]wire.FileEntry, wire.MaxFiles+1)},
	} {
		if err := validate(test.entries); (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("%.200v: got %v, want %q", test.entries, err, test.refusal)
		}
	}
}

// randomTree returns entries under /top, from so few names that two trees have many paths in common.
func (m *machine) randomTree(random *rand.Rand, dir string) []wire.FileEntry {
	entries := []wire.FileEntry{directory(dir)}
	for _, name := range []string{"a", "b", "a b\n$(c)"} {
		switch name = path.Join(dir, name); random.IntN(5) {
		case 0:
			entries = append(entries, m.file(name, fmt.Sprint(random.IntN(3))))
		case 1:
			parts := make([]string, 1+random.IntN(3))
			for i := range parts {
				parts[i] = []string{"a", "b", ".", ".."}[random.IntN(4)]
			}
			entries = append(entries, link(name, strings.Join(parts, "/")))
		case 2, 3:
			if strings.Count(name, "/") < 4 {
				entries = append(entries, m.randomTree(random, name)...)
			}
		}
	}
	return entries
}

func TestAnyTreeBecomesAnyOtherAndNoLinkIsFollowed(t *testing.T) {
	m := newMachine(t)
	m.write("a", "outside")
	m.write("top", "original")
	random := rand.New(rand.NewPCG(15, 1))
	for range 60 {
		entries := m.randomTree(random, "/top")
		m.deploy("a", entries...)
		want := []string{"a=outside"}
		for _, entry := range entries {
			suffix := map[wire.FileKind]string{wire.KindDirectory: "/", wire.KindLink: "->" + entry.Target, wire.KindFile: "=" + m.objects[entry.SHA256]}
			want = append(want, entry.Path[1:]+suffix[entry.Kind])
		}
		slices.Sort(want)
		m.holds(strings.Join(want, " "))
		m.equal(m.drift("a"), "")
	}
	m.destroy("a")
	m.holds("a=outside top=original")
}

// A crash is a change that is left after some of its steps, and an Installer that is opened anew.
func TestACrashAfterAnyStepLosesNothing(t *testing.T) {
	m := newMachine(t)
	random := rand.New(rand.NewPCG(15, 2))
	for round := range 40 {
		m.write("top", fmt.Sprint("original ", round))
		for range 3 {
			run := m.newRun("a", wire.ActionUpdate, m.randomTree(random, "/top")...)
			from := &fetcher{client: m.client, local: map[string]string{}}
			manifest, err := from.readManifest(t.Context(), run.Config)
			m.must(err)
			entries := manifest.Entries
			if random.IntN(4) == 0 {
				entries = nil
			}
			items, _ := run.items(t.Context(), entries, from)
			l, _ := m.installer.ledgerOf("a", "a")
			l.Change, err = m.installer.plan(t.Context(), l, goal{items: items}, run.Note)
			m.must(err)
			m.must(m.installer.save(l))
			m.must(m.installer.stage(t.Context(), l.Change, from, run.Notice))
			l.Change.Ready = true
			m.must(m.installer.save(l))
			steps := l.Change.Steps
			taken := random.IntN(len(steps) + 1)
			for _, next := range steps[:taken] {
				m.must(next.take())
			}
			if taken < len(steps) && steps[taken].changesKind() && random.IntN(2) == 0 {
				m.must(unlink(steps[taken].Path, steps[taken].found.isDir()))
			}
			m.restart()
			m.equal(strings.Contains(tree(m.root), ".heat-agent"), false)
		}
		m.destroy("a")
		m.holds(fmt.Sprint("top=original ", round))
		m.equal(tree(filepath.Join(m.state, backupsDir)), "")
	}
}

func TestOnlyRootsLinksAreFollowed(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	m.write("usr/bin/sh", "sh")
	m.write("home/keep", "")
	m.write("open/keep", "")
	m.must(os.Chown(m.path("home"), nobody, nobody))
	m.must(os.Chmod(m.path("open"), 0o777))
	for name, target := range map[string]string{"bin": "usr/bin", "sbin": m.path("bin"), "home/l": "../usr", "open/l": "../usr", "theirs": "usr", "loop": "loop"} {
		m.must(os.Symlink(target, m.path(name)))
	}
	m.must(os.Lchown(m.path("theirs"), nobody, nobody))
	for _, planted := range []string{"/home/l", "/open/l", "/theirs"} {
		m.fails(m.try("a", m.file(planted+"/bin/sh", "x")), m.path(planted)+" is a link")
		m.fails(m.try("a", with(directory(planted), 0o777, "65534")), m.path(planted)+" is a link")
	}
	m.fails(m.try("a", m.file("/loop/x", "x")), "loop of links")
	m.must(os.Link(m.path("usr/bin/sh"), m.path("home/hard")))
	m.deploy("a", directory("/bin"), m.file("/sbin/tool", "t"), with(m.file("/home/hard", "sh"), 0o666, "65534"), m.file("/home/l", "x"))
	m.equal(tree(m.path("usr")), "bin/ bin/sh=sh bin/tool=t")
	m.destroy("a")
	m.equal(tree(m.path("usr")), "bin/ bin/sh=sh")
}

func TestADirectoryThatIsSwappedForALinkLeadsNowhere(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	m.write("private/f", "private")
	m.write("private/sub/f", "private")
	m.write("home/app/f", "original")
	m.must(os.Chown(m.path("home"), nobody, nobody))
	m.must(os.Symlink("../private", m.path("home/link")))
	swap := func() {
		_ = unix.Renameat2(unix.AT_FDCWD, m.path("home/app"), unix.AT_FDCWD, m.path("home/link"), unix.RENAME_EXCHANGE)
	}
	entries := []wire.FileEntry{with(directory("/home/app"), 0o777, "65534"), m.file("/home/app/f", "x"), m.file("/home/app/sub/f", "x")}
	untouched := func() {
		m.Helper()
		m.equal(tree(m.path("private")), "f=private sub/ sub/f=private")
		is, _ := look(m.path("private"))
		m.equal(is.access, ownAccess(0o755))
		m.equal(strings.Contains(tree(filepath.Join(m.state, backupsDir)), "private"), false)
	}

	m.intercept = func(_ http.ResponseWriter, name string, count int) bool {
		if name == entries[1].SHA256 && count == 1 { // between the plan and the renames
			swap()
		}
		return false
	}
	m.fails(m.try("a", entries...), m.path("home/app"))
	untouched()
	swap()
	m.deploy("a", entries...)
	swap()
	m.destroy("a")
	untouched()
	m.equal(strings.Contains(strings.Join(m.notices, ""), "is kept as"), true)

	var done atomic.Bool
	var swapper sync.WaitGroup
	defer swapper.Wait()
	defer done.Store(true)
	swapper.Go(func() {
		for random := rand.New(rand.NewPCG(15, 3)); !done.Load(); time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond) {
			swap()
		}
	})
	for i := range 60 {
		_ = m.try("a", entries[:3*(i%2)]...) // it may fail, but not elsewhere
		untouched()
	}
}
