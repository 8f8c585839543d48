//go:build linux

package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const backupsDir = "backups"

// backup is a file or link that was at a path before any deployment.
type backup struct {
	// Name is that of a file's copy among the backups.
	Name string `json:"name"`
	Was  state  `json:"was"`
	// Attributes are the extended ones: ACLs, capabilities, the SELinux label.
	Attributes map[string][]byte `json:"attributes,omitempty"`
}

func (s *Installer) backupPath(b *backup) string { return filepath.Join(s.dir, backupsDir, b.Name) }

// takeBackup copies a file. A hard link would be cheaper, but whoever has the file open could still change it.
func (s *Installer) takeBackup(ctx context.Context, name string, b *backup, sync bool) error {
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
	err = copyUpTo(ctx, out, in, found.Size)
	if err == nil && sync {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

// restore makes a new file into what the backup was.
func (s *Installer) restore(ctx context.Context, b *backup, out *os.File) error {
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
	_ = unix.Fremovexattr(int(out.Fd()), aclAttribute) // one that the directory has passed on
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
