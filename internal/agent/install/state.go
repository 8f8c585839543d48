//go:build linux

package install

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// kindOther is a device, a socket or a pipe.
	kindOther wire.FileKind = "special file"
	// clockTick is longer than a step of the kernel's clock for file times. Two writes within one step get the same time.
	clockTick = 12 * time.Millisecond
)

// state is what is at a path. The zero state is nothing.
type state struct {
	Kind wire.FileKind `json:"kind,omitempty"`
	access
	Target string `json:"target,omitempty"`
	// Digest is a file's SHA-256 or, for content that may be secret, its HMAC with Key.
	Digest string `json:"digest,omitempty"`
	Key    string `json:"key,omitempty"`
	stamp
}

type access struct {
	Mode uint32 `json:"mode,omitempty"`
	UID  uint32 `json:"uid,omitempty"`
	GID  uint32 `json:"gid,omitempty"`
}

// stamp changes whenever a file does. It has no device number, which can differ after a reboot.
type stamp struct {
	Inode    uint64 `json:"inode,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Modified int64  `json:"mtime,omitempty"`
	Changed  int64  `json:"ctime,omitempty"`
}

func (s state) exists() bool { return s.Kind != "" }
func (s state) isFile() bool { return s.Kind == wire.KindFile }
func (s state) isDir() bool  { return s.Kind == wire.KindDirectory }
func (s state) isLink() bool { return s.Kind == wire.KindLink }

func (s state) sameContent(other state) bool {
	return s.Kind == other.Kind && s.Target == other.Target && s.Size == other.Size && s.Digest == other.Digest
}

func (s state) same(other state) bool { return s.sameContent(other) && s.access == other.access }

func stateOf(info *unix.Stat_t) state {
	found := state{Kind: kindOther, access: access{Mode: info.Mode & 0o7777, UID: info.Uid, GID: info.Gid}}
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		found.Kind = wire.KindFile
		found.stamp = stamp{Inode: info.Ino, Size: info.Size, Modified: info.Mtim.Nano(), Changed: info.Ctim.Nano()}
	case unix.S_IFDIR:
		found.Kind = wire.KindDirectory
	case unix.S_IFLNK:
		found.Kind, found.Mode = wire.KindLink, 0
	}
	return found
}

func stateOfFile(file *os.File) (state, error) {
	var info unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &info)
	return stateOf(&info), err
}

// look says what is at a path, without a digest.
func look(name string) (found state, err error) {
	err = inParent(name, func(parent dir, base string) error {
		var info unix.Stat_t
		if err := unix.Fstatat(int(parent), base, &info, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		found = stateOf(&info)
		if !found.isLink() {
			return nil
		}
		target := make([]byte, maxPathBytes+1)
		length, err := unix.Readlinkat(int(parent), base, target)
		found.Target = string(target[:max(length, 0)])
		return err
	})
	if isAbsent(err) {
		return state{}, nil
	}
	return found, err
}

// hasStamp reports whether a file is untouched since it was known.
func hasStamp(name string, known state) bool {
	if !known.isFile() {
		return false
	}
	var info unix.Stat_t
	err := unix.Lstat(name, &info)
	return err == nil && stateOf(&info).stamp == known.stamp
}

// observe says what is at a path, in a form that compares with known. It reads a file only if nothing else can tell.
func observe(ctx context.Context, name string, known state) (state, error) {
	if hasStamp(name, known) {
		return known, nil
	}
	found, err := look(name)
	if err != nil || !found.isFile() || !known.isFile() || found.Size != known.Size {
		return found, err
	}
	return measure(ctx, name, known.Key)
}

// measure reads a file, and returns its state with a digest. One that is larger than any that is installed gets none.
func measure(ctx context.Context, name, key string) (state, error) {
	file, found, err := openRegular(name)
	if err != nil {
		return state{}, err
	}
	defer func() { _ = file.Close() }()
	if found.Size > wire.MaxFileBytes {
		return found, nil
	}
	// Wait until a further write would change the stamp, or it could go unnoticed.
	time.Sleep(min(clockTick, time.Until(time.Unix(0, found.Changed).Add(clockTick))))
	sum := newHash(key)
	err = copyUpTo(ctx, sum, file, found.Size)
	found.Digest, found.Key = hex.EncodeToString(sum.Sum(nil)), key
	return found, err
}

// snapshot is observe for a state that is to be kept. Content that a script wrote may be secret, so it gets a key.
func snapshot(ctx context.Context, name string, known state) (state, error) {
	found, err := observe(ctx, name, known)
	if err != nil || !found.isFile() || found.sameContent(known) {
		return found, err
	}
	return measure(ctx, name, rand.Text())
}

func newHash(key string) hash.Hash {
	if key == "" {
		return sha256.New()
	}
	return hmac.New(sha256.New, []byte(key))
}

func digestOf(content []byte, key string) string {
	sum := newHash(key)
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyUpTo copies until the source, the limit or ctx ends.
func copyUpTo(ctx context.Context, out io.Writer, in io.Reader, limit int64) error {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{out}, stoppableReader{ctx, io.LimitReader(in, limit)}, buffer[:])
	return err
}

type stoppableReader struct {
	ctx context.Context
	in  io.Reader
}

func (r stoppableReader) Read(data []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.in.Read(data)
}
