package fileset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	maxHashers = 8
	// clockStep is the coarsest step of a file system's times. A file can change twice within it, and show only the first.
	clockStep = 2 * time.Second
)

// version tells one content of a file from the next. It has the inode's change time, which no program can set back,
// since reproducible builds and `cp -p` write new content with the old size and modification time.
type version struct {
	device, inode           uint64
	size, modified, changed int64
}

// reading is what was learnt from a file's content.
type reading struct {
	sha256 string
	holds  contentKind
}

var (
	// hashed has a reading of each version that this process has read. An apply scans each source at least twice.
	hashed  sync.Map
	buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}
)

// hashSources gives each file that has a source its digest and mode.
func hashSources(ctx context.Context, items []*item) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxHashers))
	for _, item := range items {
		if item.Kind == wire.KindFile && item.source != "" {
			group.Go(func() error { return item.hash(ctx) })
		}
	}
	return group.Wait()
}

func (i *item) hash(ctx context.Context) error {
	// Like Git, this looks only at the owner's bit, which no usual umask clears.
	i.Mode = i.mode(i.info.Mode()&0o100 != 0)
	scanned, versioned := versionOf(i.info)
	if earlier, found := hashed.Load(scanned); found {
		read := earlier.(reading)
		i.SHA256, i.holds = read.sha256, read.holds
		return nil
	}
	settled := versioned && time.Since(time.Unix(0, scanned.changed)) > clockStep
	file, err := i.open()
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	hash, size := sha256.New(), int64(0)
	for err == nil && size <= i.Size {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var n int
		n, err = file.Read(buffer[:])
		if size == 0 {
			i.holds = kindOf(buffer[:n])
		}
		if size == 0 && runtime.GOOS == "windows" {
			i.Mode = i.mode(isProgram(buffer[:n]))
		}
		hash.Write(buffer[:n])
		size += int64(n)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return i.unreadable(err)
	}
	after, err := file.Stat()
	if err != nil {
		return i.unreadable(err)
	}
	now, _ := versionOf(after)
	if size != i.Size || now.modified != scanned.modified || now.inode != scanned.inode {
		return i.changed()
	}
	i.SHA256 = hex.EncodeToString(hash.Sum(nil))
	if settled {
		hashed.Store(scanned, reading{i.SHA256, i.holds})
	}
	return nil
}

// isProgram stands in for the executable bit on Windows, which has none.
func isProgram(start []byte) bool {
	return bytes.HasPrefix(start, []byte("#!")) || bytes.HasPrefix(start, []byte("\x7fELF"))
}

func (i *item) open() (*os.File, error) {
	// A pipe that has taken the file's place must not make this wait.
	file, err := os.OpenFile(i.source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, i.changed()
	case err != nil:
		return nil, i.unreadable(err)
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() != i.Size {
		file.Close()
		return nil, i.changed()
	}
	return file, nil
}

func (i *item) changed() error { return &ChangedError{Path: i.Path, Source: i.source} }

func (i *item) unreadable(err error) error { return &EntryError{i.spec.Key, cannotRead(i.source, err)} }
