//go:build linux

package install

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestModesAndOwnersWhateverTheUmask(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	defer unix.Umask(unix.Umask(0o077))
	m.deploy("a", with(m.file("/p/q/suid", "x"), 0o6755, "65534"), with(directory("/d"), 0o2750, "65534"), m.file("/d/empty", ""),
		with(link("/d/l", "empty"), 0, "65534"), with(m.file("sub/run", "y"), 0o755, ""), link("sub/l", "run"), directory("void"))
	m.holds("d/(2750)(65534:65534) d/empty= d/l->empty(65534:65534) p/ p/q/ p/q/suid=x(6755)(65534:65534)")
	m.equal(tree(m.filesDir), "sub/ sub/l->run sub/run=y(755) void/")
	m.deploy("a")
	m.holds("")
	m.equal(m.filesDir, "")
}

func TestWhatWasThereIsPutBackAndNothingElseIsRemoved(t *testing.T) {
	m := newMachine(t)
	m.write("etc/conf", "original")
	m.write("plain", "a file")
	m.must(os.Symlink("conf", m.path("etc/link")))
	m.must(os.Chmod(m.path("etc/conf"), 0o440))
	m.must(os.Chtimes(m.path("etc/conf"), time.Time{}, time.Unix(1e9, 0)))
	m.must(unix.Lutimes(m.path("etc/link"), []unix.Timeval{{Sec: 1e9}, {Sec: 1e9}}))
	hasAttributes := unix.Setxattr(m.path("plain"), "user.mark", []byte("kept"), 0) == nil
	for _, version := range []string{"1", "2"} {
		m.deploy("a", m.file("/etc/conf", version), m.file("/etc/link", "l"), directory("/plain"), m.file("/new/x", "x"), m.file("/once", "o"))
		m.restart()
	}
	m.holds("etc/ etc/conf=2 etc/link=l new/ new/x=x once=o plain/")
	m.write("new/data", "theirs")
	m.must(m.run(m.newRun("a", wire.ActionUpdate, m.file("/new/x", "x"), m.file("/once", "o")), func() { m.must(os.Remove(m.path("once"))) }))
	m.write("once", "theirs")
	m.destroy("a")
	m.holds("etc/ etc/conf=original(440) etc/link->conf new/ new/data=theirs once=theirs plain=a file")
	restored, _ := look(m.path("etc/conf"))
	m.equal(restored.Modified, int64(1e18))
	restoredLink, err := os.Lstat(m.path("etc/link"))
	m.must(err)
	m.equal(restoredLink.ModTime().Unix(), int64(1e9))
	size, _ := unix.Getxattr(m.path("plain"), "user.mark", nil)
	m.equal(size == len("kept"), hasAttributes)
	m.equal(tree(filepath.Join(m.state, backupsDir)), "")
}

func TestAnExistingDirectoryChangesOnlyAsAsked(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	m.must(os.Mkdir(m.path("d"), 0o700))
	m.must(os.Chown(m.path("d"), 7, 7))
	m.deploy("a", directory("/d"), m.file("/d/f", "x"))
	m.holds("d/(700)(7:7) d/f=x")
	m.deploy("a", with(directory("/d"), 0o750, "65534"))
	m.deploy("b", directory("/d"))
	m.holds("d/(750)(65534:65534)")
	m.equal(len(m.notes), 1)
	m.destroy("a")
	m.holds("d/(700)(7:7)")
	m.destroy("b")
	m.holds("d/(700)(7:7)")
}

func TestAnExistingDirectoryGetsTheDefaultModeIfThatIsGiven(t *testing.T) {
	m := newMachine(t)
	m.must(os.Mkdir(m.path("d"), 0o700))
	entry := directory("/d")
	entry.ModeGiven = true
	m.deploy("a", entry)
	m.holds("d/")
	m.destroy("a")
	m.holds("d/(700)")
}

func TestADirectoryWithOthersFilesIsNotReplaced(t *testing.T) {
	m := newMachine(t)
	m.write("theirs/x", "x")
	m.must(unix.Mkfifo(m.path("pipe"), 0o644))
	m.deploy("a", m.file("/ours/sub/f", "f"))
	m.write("ours/sub/data", "d")
	before := tree(m.root)
	m.fails(m.try("a", m.file("/ours", "f")), m.path("ours"), "holds")
	m.fails(m.try("a", m.file("/theirs", "f")), m.path("theirs"), "a directory")
	m.fails(m.try("a", m.file("/theirs/x/y", "f")), m.path("theirs/x"), "not a directory")
	m.fails(m.try("a", m.file("/pipe", "f")), m.path("pipe"), "a pipe")
	m.holds(before)
}

func TestAFailureReplacesNothing(t *testing.T) {
	m := newMachine(t)
	m.write("a", "original")
	m.deploy("a", m.file("/old", "old"))
	spoiled, gone, long := m.file("/z", "right"), m.file("/z", "gone"), m.file("/z", "long")
	m.objects[spoiled.SHA256], m.objects[long.SHA256] = "wrong", "too long"
	m.intercept = func(w http.ResponseWriter, name string, _ int) bool {
		if name == gone.SHA256 {
			w.WriteHeader(http.StatusNotFound)
		}
		return name == gone.SHA256
	}
	relative := spoiled
	relative.Path = "z"
	for reason, bad := range map[string]wire.FileEntry{
		"/z: what the object store sent does not have the right digest": spoiled, "installing z: what": relative,
		"404": gone, "more than the limit": long,
		`/z: user "no-such-user"`:           with(m.file("/z", "z"), 0o644, "no-such-user"),
		`/z is to hold the input "missing"`: {Path: "/z", Kind: wire.KindFile, Input: "missing"},
	} {
		m.fails(m.try("a", m.file("/a", "new"), m.file("/b/c", "new"), bad), reason)
		m.holds("a=original old=old")
		m.equal(tree(filepath.Join(m.state, backupsDir)), "")
	}
	run := m.newRun("a", wire.ActionUpdate, m.file("/a", "new"))
	m.objects[run.Config.Extras().Files] = `{"entries":[]}`
	m.fails(m.run(run, nil), "the list of files", "digest")
	m.holds("a=original old=old")
}

func TestAFullDiskReplacesNothing(t *testing.T) {
	m := newMachine(t)
	const room = 8 << 20 // the limit is the whole process's, so it leaves room for the log that `go test` keeps
	large := strings.Repeat("x", 2*room)
	m.write("a", "original")
	m.write("large", large)
	var limit unix.Rlimit
	m.must(unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	m.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}))
	downloading := m.try("a", m.file("/a", "new"), m.file("/z", large))
	backingUp := m.try("a", m.file("/a", "new"), m.file("/large", "small"))
	m.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
	m.fails(downloading, "installing "+m.path("z")+": file too large")
	m.fails(backingUp, "backing up "+m.path("large")+": file too large")
	m.equal(m.downloads(large), 1)
	m.holds("a=original large=" + large[:40])
	m.equal(tree(filepath.Join(m.state, backupsDir)), "")
}

func TestADownloadOutlastsFaultsButNotItsRun(t *testing.T) {
	m := newMachine(t)
	m.intercept = func(w http.ResponseWriter, _ string, count int) bool {
		switch count {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2: // it breaks off
			w.Header().Set("Content-Length", "7")
			_, _ = w.Write([]byte("con"))
		}
		return count <= 2
	}
	m.deploy("a", m.file("/f", "content"))
	m.holds("f=content")

	ctx, cancel := context.WithCancel(t.Context())
	next := m.file("/f", "next")
	m.intercept = func(w http.ResponseWriter, name string, _ int) bool {
		if name == next.SHA256 {
			cancel()
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return name == next.SHA256
	}
	_, err := m.installer.Begin(ctx, m.newRun("a", wire.ActionUpdate, next))
	m.fails(err, m.path("f"))
	m.holds("f=content")
}

func TestOnlyWhatTheMachineLacksIsDownloaded(t *testing.T) {
	m := newMachine(t)
	m.write("there", "already")
	entries := []wire.FileEntry{m.file("/twin", "0"), m.file("twin", "0"), m.file("relative", "r"), m.file("/there", "already")}
	for i := range 2 * fewFiles {
		entries = append(entries, m.file(fmt.Sprint("/many/", i), fmt.Sprint(i)))
	}
	m.deploy("a", entries...)
	before, _ := look(m.path("many/9"))
	entries[4], entries[5], entries[6].Mode = m.file("/many/0", "changed"), m.file("/moved", "1"), 0o600
	m.deploy("a", entries...)
	for _, content := range []string{"0", "1", "2", "9", "r", "changed"} {
		m.equal(m.downloads(content), 1)
	}
	m.equal(m.downloads("already"), 0)
	after, _ := look(m.path("many/9"))
	m.equal(after, before)

	m.must(os.WriteFile(filepath.Join(m.state, cacheDir, m.put("r")), []byte("?"), 0o600))
	for range 2 {
		m.deploy("a", m.file("relative", "r"))
		m.equal(tree(m.filesDir), "relative=r")
		m.equal(m.downloads("r"), 2)
	}
}

func TestOnePathHasOneDeployment(t *testing.T) {
	m := newMachine(t)
	m.write("usr/conf", "original")
	m.must(os.Symlink("usr", m.path("alias")))
	m.deploy("a", m.file("/usr/conf", "a"), m.file("/shared/a", "a"))
	m.deploy("b", m.file("/shared/b", "b"))
	m.fails(m.try("b", m.file("/alias/conf", "b")), `"name-a"`, `"name-b"`, m.path("usr/conf"))
	m.fails(m.try("b", m.file("/shared/a/x", "b")), `"name-a"`, `"name-b"`)
	m.fails(m.try("", m.file("/usr/conf", "one-off")), `"name-a"`)
	m.fails(m.try("c", m.file("/usr/x", "1"), m.file("/alias/x", "2")), "both need")

	m.installer.SetDeployments([]string{"b", "c"})
	m.installer.SetDeployments(nil)
	m.deploy("c", m.file("/usr/conf", "c"), m.file("/shared/a", "c"))
	m.restart()
	m.destroy("a")
	m.holds("alias->usr shared/ shared/a=c shared/b=b usr/ usr/conf=c")
	m.destroy("c")
	m.destroy("b")
	m.holds("alias->usr usr/ usr/conf=original")
}

func TestAOneOffLeavesItsFilesAndNoLedger(t *testing.T) {
	m := newMachine(t)
	m.write("a", "original")
	m.deploy("", m.file("/a", "new"), m.file("/d/b", "b"), m.file("c", "c"))
	m.deploy("", m.file("/e", "e"))
	m.deploy("", m.file("c", "c"))
	m.holds("a=new d/ d/b=b e=e")
	kept, _ := filepath.Glob(m.state + "/*.json")
	m.equal(len(kept)+len(m.installer.ledgers), 0)
	m.equal(tree(filepath.Join(m.state, backupsDir)), "")
}

func TestADeleteFindsTheFilesAsTheyAre(t *testing.T) {
	m := newMachine(t)
	entries := []wire.FileEntry{m.file("/f", "shipped"), {Path: "token", Kind: wire.KindFile, Input: "secret"}}
	m.must(m.run(m.newRun("only-delete", wire.ActionDelete, entries...), func() { m.holds("f=shipped") }))
	m.holds("")
	m.equal(len(m.notes), 1)
	m.deploy("a", entries[0])
	m.write("f", "edited")
	m.must(m.run(m.newRun("a", wire.ActionDelete, entries...), func() { m.holds("f=edited") }))
	m.holds("")
}

func TestOnlyTheSecretOfLargeRelativeFilesIsInMemory(t *testing.T) {
	m := newMachine(t)
	m.inputs = []wire.Input{wire.TextInput("secret", "hunter2"), {Name: "list", Value: []byte("[1, 2]")}}
	token := wire.FileEntry{Path: "token", Kind: wire.KindFile, Input: "secret", Mode: 0o600}
	m.deploy("a", token, wire.FileEntry{Path: "list", Kind: wire.KindFile, Input: "list", Mode: 0o644})
	m.equal(m.filesDir, m.inMemory[0])
	m.equal(tree(m.filesDir), "list=[1,2] token=hunter2(600)")
	m.deploy("a", token, m.file("large", strings.Repeat("x", maxMemoryBytes)))
	m.equal(tree(m.inMemory[1]), "1=hunter2(600)")
	m.equal(tree(m.filesDir), "large="+strings.Repeat("x", 40)+" token->"+m.inMemory[1]+"/1")
}
