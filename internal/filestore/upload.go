package filestore

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	progressInterval = 10 * time.Second
	// largeBytes is the size from which it pays to ask whether another set has brought the same content meanwhile.
	largeBytes = 1 << 20
	// uploadTries is for bytes that are damaged on their way.
	uploadTries = 3
)

func (c container) uploadAll(ctx context.Context, files []wire.FileEntry, source *fileset.Set) error {
	var total int64
	for _, file := range files {
		total += file.Size
	}
	var sent, done atomic.Int64
	report := func(message string) {
		tflog.Info(ctx, fmt.Sprintf("%s: %d of %d, %.1f of %.1f MB", message, done.Load(), len(files), float64(sent.Load())/1e6, float64(total)/1e6))
	}
	reporting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for openstack.Sleep(reporting, progressInterval) == nil {
			report("Uploading files")
		}
	}()
	err := each(ctx, files, func(ctx context.Context, file wire.FileEntry) error {
		if err := c.upload(ctx, file, source, &sent); err != nil {
			return fmt.Errorf("uploading %q: %w", file.Path, err)
		}
		done.Add(1)
		return nil
	})
	if err == nil {
		report("Uploaded files")
	}
	return err
}

// upload reads a file twice. The first time gives its MD5, and the store keeps the second only if it has that.
// The source fails a read that does not have the SHA-256, so no change to a file puts other bytes under its digest.
func (c container) upload(ctx context.Context, file wire.FileEntry, source *fileset.Set, sent *atomic.Int64) error {
	name := ContentObject(file.SHA256)
	if file.Size >= largeBytes {
		unlock, err := c.busy.Lock(ctx, name)
		if err != nil {
			return err
		}
		defer unlock()
		if stored, err := store.Has(ctx, c.objects, c.name, name); stored || err != nil {
			return err
		}
	}
	select {
	case c.uploads <- struct{}{}:
		defer func() { <-c.uploads }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var counted atomic.Int64
	stream := store.Stream{Size: file.Size, Open: func() (io.ReadCloser, error) {
		sent.Add(-counted.Swap(0)) // an earlier try
		content, err := source.Open(file.SHA256)
		return watched{content, func(n int) error {
			counted.Add(int64(n))
			sent.Add(int64(n))
			return nil
		}}, err
	}}
	for try := 1; ; try++ {
		sum, err := md5Of(ctx, file, source)
		if err == nil {
			stream.MD5 = sum
			err = c.objects.Upload(ctx, c.name, name, stream)
		}
		if try == uploadTries || !errors.Is(err, store.ErrMismatch) {
			return err
		}
	}
}

func md5Of(ctx context.Context, file wire.FileEntry, source *fileset.Set) ([]byte, error) {
	content, err := source.Open(file.SHA256)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	sum := md5.New()
	_, err = io.Copy(sum, watched{content, func(int) error { return ctx.Err() }})
	return sum.Sum(nil), err
}

// watched calls a function after each read, which may end the reading.
type watched struct {
	io.ReadCloser
	after func(n int) error
}

func (w watched) Read(buffer []byte) (int, error) {
	n, err := w.ReadCloser.Read(buffer)
	if stop := w.after(n); stop != nil {
		return n, stop
	}
	return n, err
}
