//go:build linux

package readfile

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// stepTimeout is how long a file system has for one step, such as giving a part.
	stepTimeout = 30 * time.Second
	// maxMadeUpBytes limits a file that the kernel makes up as it is read, which has to be kept in memory.
	maxMadeUpBytes = 16 << 20
)

// ErrChanged is a file whose first bytes are no longer those that a Snapshot began with.
var ErrChanged = errors.New("it was truncated or written over while it was being read. Try again, or fetch a copy of it")

// Snapshot gives a file in parts as it was at the start, or fails. It makes no copy: it reads the file once for a
// checksum of each part, and compares with that. So the file may grow, be renamed or be removed meanwhile.
type Snapshot struct {
	file *os.File
	size int64
	seed maphash.Seed
	sums []uint64
	// madeUp is the whole content of a file that differs at each reading, as those of /proc do.
	madeUp   []byte
	isMadeUp bool
	buffer   []byte
}

// Take opens a file as Read does, and refuses one of more than wire.MaxFetchBytes before it reads any of it.
func Take(ctx context.Context, path string) (*Snapshot, error) {
	s := &Snapshot{seed: maphash.MakeSeed()}
	err := inTime(ctx, func(ctx context.Context) error { return s.open(ctx, path) })
	if err != nil {
		return nil, err
	}
	if s.isMadeUp {
		return s, nil
	}
	s.buffer = make([]byte, wire.PartLength(s.size, 0))
	for index := range wire.PartsIn(s.size) {
		content, err := s.read(ctx, index)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.sums = append(s.sums, maphash.Bytes(s.seed, content))
	}
	return s, nil
}

func (s *Snapshot) open(ctx context.Context, path string) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = file.Close() }) // some files of /proc wait for content
	defer stop()
	s.file = file
	if err := s.measure(); err != nil {
		s.Close()
		return err
	}
	return nil
}

func (s *Snapshot) measure() error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	s.size = info.Size()
	if s.size > wire.MaxFetchBytes {
		return fmt.Errorf("it has %d bytes, and the limit is %d GiB", s.size, wire.MaxFetchBytes>>30)
	}
	// The kernel's own files claim to be empty, or in /sys to have one page.
	var system unix.Statfs_t
	err = unix.Statfs(s.file.Name(), &system)
	s.isMadeUp = s.size == 0 || err == nil && system.Type == unix.SYSFS_MAGIC
	if !s.isMadeUp {
		return nil
	}
	s.madeUp, err = bounded.ReadAll(s.file, maxMadeUpBytes)
	s.size = int64(len(s.madeUp))
	if errors.Is(err, bounded.ErrTooLarge) {
		return fmt.Errorf("it does not say its size, and is %w for such a file", err)
	}
	return err
}

// Size is what the file had at the start.
func (s *Snapshot) Size() int64 { return s.size }

// Part returns bytes that last until the next call. After an error the Snapshot can only be closed.
func (s *Snapshot) Part(ctx context.Context, index int) ([]byte, error) {
	if s.isMadeUp {
		return s.madeUp[index*wire.PartBytes:][:wire.PartLength(s.size, index)], nil
	}
	content, err := s.read(ctx, index)
	if err != nil {
		return nil, err
	}
	if maphash.Bytes(s.seed, content) != s.sums[index] {
		return nil, ErrChanged
	}
	return content, nil
}

func (s *Snapshot) read(ctx context.Context, index int) ([]byte, error) {
	content := s.buffer[:wire.PartLength(s.size, index)]
	err := inTime(ctx, func(context.Context) error {
		_, err := s.file.ReadAt(content, int64(index)*wire.PartBytes)
		return err
	})
	if errors.Is(err, io.EOF) {
		return nil, ErrChanged
	}
	return content, err
}

// Close does not wait, as a file system that hangs may hold it up too.
func (s *Snapshot) Close() { go s.file.Close() }

// inTime leaves a step behind if it takes too long, since nothing can interrupt a call to a file system that hangs.
func inTime(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errors.New("its file system did not answer in time"))
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- step(ctx) }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-done:
		return err
	}
}
