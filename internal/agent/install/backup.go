//go:build linux

package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	backupsDir = "backups"
	// labelAttribute holds a file's SELinux label.
	labelAttribute    = "security.selinux"
	maxAttributeBytes = 64 << 10
)

// backup is a file or link that was at a path before any deployment.
type backup struct {
	// Name is that of a file's copy among the backups.
	Name string `json:"name"`
	Was  state  `json:"was"`
	// Attributes are the extended ones: ACLs, capabilities, the SELinux label.
	Attributes map[string][]byte `json:"attributes,omitempty"`
}

func (s *Store) backupPath(b *backup) string { return filepath.Join(s.dir, backupsDir, b.Name) }

// takeBackup copies a file. A hard link would be cheaper, but whoever has the file open could still change it.
func (s *Store) takeBackup(ctx context.Context, name string, b *backup, sync bool) error {
	if b.Was.isLink() {
		info, err := os.Lstat(name)
		if err == nil {
			b.Was.Modified = info.ModTime().UnixNano()
		}
		return err
	}
	in, found, err := openRegular(name)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	b.Was, b.Attributes = found, attributesOf(in)
	out, err := os.OpenFile(s.backupPath(b), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = copyUpTo(ctx, out, in, found.Size); err == nil && sync {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

// restore makes a new file into what the backup was.
func (s *Store) restore(ctx context.Context, b *backup, out *os.File) error {
	in, err := os.Open(s.backupPath(b))
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if err := copyUpTo(ctx, out, in, b.Was.Size); err != nil {
		return err
	}
	if err := setAccess(out, b.Was.access); err != nil {
		return err
	}
	_ = unix.Fremovexattr(int(out.Fd()), "system.posix_acl_access") // one that the directory has passed on
	for name, value := range b.Attributes {
		_ = unix.Fsetxattr(int(out.Fd()), name, value, 0) // the content matters more than one that is refused
	}
	modified := unix.NsecToTimeval(b.Was.Modified)
	_ = unix.Futimes(int(out.Fd()), []unix.Timeval{modified, modified}) // this needs /proc
	return nil
}

func restoreLink(name string, was state) error {
	if err := makeEntry(name, was); err != nil {
		return err
	}
	return inPrivateDir(name, func(parent dir, base string) error {
		modified := unix.NsecToTimespec(was.Modified)
		_ = unix.UtimesNanoAt(int(parent), base, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW) // not every filesystem can
		return nil
	})
}

// attributesOf returns the extended attributes that can be read. Not every filesystem has any.
func attributesOf(file *os.File) map[string][]byte {
	size, err := unix.Flistxattr(int(file.Fd()), nil)
	if err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, maxAttributeBytes)
	size, _ = unix.Flistxattr(int(file.Fd()), buffer)
	attributes := map[string][]byte{}
	for name := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		if size, err := unix.Fgetxattr(int(file.Fd()), name, buffer); err == nil {
			attributes[name] = append([]byte{}, buffer[:size]...)
		}
	}
	return attributes
}

// keepLabel gives a new file the SELinux label of the one that it is to replace, as writing into that one would.
// Any other new file has the label that its directory passes on.
func keepLabel(name string, out *os.File) {
	var label [1024]byte
	if size, err := unix.Lgetxattr(name, labelAttribute, label[:]); err == nil {
		_ = unix.Fsetxattr(int(out.Fd()), labelAttribute, label[:size], 0) // some filesystems have one label for all
	}
}
