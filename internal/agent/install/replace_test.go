//go:build linux

package install

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// bind mounts one path on another, where only this test's thread sees it.
func (m *machine) bind(from, to string) {
	m.Helper()
	runtime.LockOSThread() // never unlocked, so the thread ends with the test
	err := unix.Unshare(unix.CLONE_NEWNS)
	if errors.Is(err, unix.EPERM) {
		m.Skip("only root can mount")
	}
	m.must(err)
	m.must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	m.must(unix.Mount(m.path(from), m.path(to), "", unix.MS_BIND, ""))
	m.Cleanup(func() { _ = unix.Unmount(m.path(to), unix.MNT_DETACH) })
}

func (m *machine) setFlags(name string, flags int) {
	m.Helper()
	file, err := os.Open(m.path(name))
	m.must(err)
	m.Cleanup(func() { _ = file.Close() })
	was, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(was)|flags)
	}
	if err != nil {
		m.Skipf("this user or filesystem cannot set flags: %v", err)
	}
	m.Cleanup(func() { _ = unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(was)) })
}

func (m *machine) attribute(name, attribute string) string {
	value := make([]byte, 1024)
	size, _ := unix.Lgetxattr(m.path(name), attribute, value)
	return string(value[:max(size, 0)])
}

// aclFor returns an ACL that also lets nobody read.
func aclFor(owner, group, mask, others uint16) string {
	const noID = 1<<32 - 1
	type entry struct {
		Tag, Permissions uint16
		ID               uint32
	}
	acl := bytes.NewBuffer([]byte{2, 0, 0, 0})
	_ = binary.Write(acl, binary.LittleEndian, []entry{
		{aclOwner, owner, noID}, {aclNamedUser, 4, nobody}, {aclGroup, group, noID}, {aclMask, mask, noID}, {aclOthers, others, noID},
	})
	return acl.String()
}

func TestReplacingKeepsWhatTheEntryDoesNotSet(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	const capability = "\x01\x00\x00\x02\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" // to bind a low port
	const noDump = 0x40
	for _, name := range []string{"f", "planted"} {
		m.write(name, "original")
		m.must(unix.Setxattr(m.path(name), aclAttribute, []byte(aclFor(6, 4, 4, 4)), 0))
	}
	m.must(os.Chown(m.path("planted"), 7, 7))
	m.must(unix.Setxattr(m.path("f"), "user.mark", []byte("kept"), 0))
	m.must(unix.Setxattr(m.path("f"), "security.capability", []byte(capability), 0))
	m.setFlags("f", noDump)
	for _, version := range []string{"1", "2"} {
		m.deploy("a", with(m.file("/f", version), 0o600, ""), with(m.file("/planted", version), 0o600, ""))
		m.equal(m.attribute("f", aclAttribute), aclFor(6, 0, 4, 0))
		m.equal(m.attribute("f", "user.mark"), "kept")
		m.equal(m.attribute("f", "security.capability"), capability)
		m.equal(m.attribute("planted", aclAttribute), "")
		m.equal(m.drift("a"), "")
	}
	var info unix.Statx_t
	m.must(unix.Statx(unix.AT_FDCWD, m.path("f"), 0, 0, &info))
	m.equal(info.Attributes&unix.STATX_ATTR_NODUMP != 0, true)
}

func TestWhatWouldStopAStepIsFoundFirst(t *testing.T) {
	const immutable, appendOnly = 0x10, 0x20
	readOnly := func(m *machine) {
		m.bind("z", "z")
		m.must(unix.Mount("", m.path("z"), "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	}
	for reason, obstruct := range map[string]func(*machine){
		"z/f is immutable":   func(m *machine) { m.setFlags("z/f", immutable) },
		"z/f is append-only": func(m *machine) { m.setFlags("z/f", appendOnly) },
		"z is immutable":     func(m *machine) { m.setFlags("z", immutable) },
		"z is append-only":   func(m *machine) { m.setFlags("z", appendOnly) },
		"mount point":        func(m *machine) { m.bind("z/f", "z/f") },
		"read-only":          readOnly,
	} {
		t.Run("", func(t *testing.T) {
			m := newMachine(t)
			m.deploy("a", m.file("/a", "1"), m.file("/z/f", "1"))
			obstruct(m)
			m.fails(m.try("a", m.file("/a", "2"), m.file("/z/f", "2")), "installing "+m.path("z/f"), reason)
			m.fails(m.try("a", m.file("/a", "2")), "removing "+m.path("z"), reason)
			m.holds("a=1 z/ z/f=1")
		})
	}
}

func TestAParentInsideTheOwnersDirectoryIsTheOwners(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	m.must(os.Mkdir(m.path("home"), 0o755))
	m.must(os.Chown(m.path("home"), 7, 8))
	m.deploy("a", m.file("/home/.config/tool/settings", "x"))
	m.holds("home/(7:8) home/.config/ home/.config/tool/ home/.config/tool/settings=x")
	owned := func(entry wire.FileEntry) wire.FileEntry { return with(entry, entry.Mode, "7") }
	m.deploy("a", m.file("/home/.config/a/root", "x"), owned(m.file("/home/.config/tool/settings", "x")), owned(m.file("/home/new/deep/f", "x")),
		owned(m.file("/srv/f", "x")), owned(directory("/tree")), owned(m.file("/tree/sub/f", "x")))
	m.holds("home/(7:8) home/.config/(7:8) home/.config/a/ home/.config/a/root=x home/.config/tool/(7:8) home/.config/tool/settings=x(7:7) " +
		"home/new/(7:8) home/new/deep/(7:8) home/new/deep/f=x(7:7) srv/ srv/f=x(7:7) tree/(7:7) tree/sub/(7:7) tree/sub/f=x(7:7)")
	m.destroy("a")
	m.holds("home/(7:8)")
}

func TestLabelsAreSetBeforeTheRename(t *testing.T) {
	m := newMachine(t)
	m.needRoot()
	if machinePolicy() != nil {
		t.Skip("a real policy does not know this test's types")
	}
	// It answers as matchpathcon does, with the kind as the type. The lab's virtual machine has the real one.
	const script = `kind=$4; shift 5; for path; do case $path in */none) echo '<<none>>';; *) echo "u:r:$kind:s0";; esac; done`
	m.deploy("a", m.file("/old/f", "x"), m.file("/volume", "x"))
	m.must(unix.Setxattr(m.path("volume"), labelAttribute, []byte("u:r:container_file_t:s0:c1\x00"), 0))
	m.installer.labels = &labelPolicy{command: []string{"sh", "-c", script, "sh"}, customizable: []string{"container_file_t"}}
	beforeStep = func() { m.equal(isThere(m.path("new/f")), m.attribute("new/f", labelAttribute) != "") }
	defer func() { beforeStep = func() {} }()
	m.deploy("a", m.file("/old/f", "x"), m.file("/volume", "y"), m.file("/new/f", "x"), link("/new/l", "f"), m.file("/none", "x"))
	for name, want := range map[string]string{"old": "dir", "old/f": "file", "new": "dir", "new/f": "file", "new/l": "lnk_file", "volume": "container_file_t", "none": "", ".": ""} {
		m.equal(name+" "+labelType(m.attribute(name, labelAttribute)), name+" "+want)
	}
	m.installer.labels.command = []string{"/no/such/program"}
	beforeStep = func() {}
	m.deploy("a", m.file("/f", "x"))
	m.equal(strings.Contains(strings.Join(m.notices, ""), "matchpathcon failed"), true)
}
