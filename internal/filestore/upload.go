package filestore

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	progressInterval = 10 * time.Second
	// uploadTries is for bytes that are damaged on their way.
	uploadTries = 3
	// searchBytes is how much there must be to send before it pays to list the store for parts to copy.
	searchBytes = 256 << 10
)

// uploader gives an owner the parts of a set that is on this machine.
type uploader struct {
	shared
	set *fileset.Set
	// The files and bytes that are done, and how many of those files were uploaded rather than copied.
	doneFiles, doneBytes, uploadedFiles atomic.Int64
}

func (u *uploader) sendAll(ctx context.Context, owner Owner, parts []part) error {
	if len(parts) == 0 {
		return nil
	}
	var files int
	var size int64
	for _, next := range parts {
		files += len(next.files)
		size += next.size
	}
	if size >= searchBytes {
		u.listOriginals(ctx)
	}
	reporting, stop := context.WithCancel(ctx)
	defer stop()
	go u.reportProgress(reporting, files, size)
	err := each(ctx, parts, func(ctx context.Context, next part) error {
		if err := u.send(ctx, owner.object(next.name), next); err != nil {
			return fmt.Errorf("uploading %s: %w", next.describe(), err)
		}
		u.doneFiles.Add(int64(len(next.files)))
		return nil
	})
	if err == nil {
		logging.Info(ctx, fmt.Sprintf("Stored %d files, %.1f MB, of which %d were uploaded", files, float64(size)/1e6, u.uploadedFiles.Load()))
	}
	return err
}

func (u *uploader) reportProgress(ctx context.Context, files int, size int64) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			logging.Info(ctx, fmt.Sprintf("Uploading files: %d of %d, %.1f of %.1f MB", u.doneFiles.Load(), files, float64(u.doneBytes.Load())/1e6, float64(size)/1e6))
		}
	}
}

// send copies a part if the store is known to have it, and otherwise uploads it. Owners that want the same part at
// the same time wait for the first one's upload, and then copy side by side.
func (u *uploader) send(ctx context.Context, name string, next part) error {
	for {
		unlock, err := u.sending.Lock(ctx, next.name)
		if err != nil {
			return err
		}
		original, found := u.originals.pick(next.name, name)
		if !found {
			defer unlock()
			return u.upload(ctx, name, next)
		}
		unlock()
		err = u.copy(ctx, original, name, next)
		if err == nil || ctx.Err() != nil {
			return err
		}
		u.originals.drop(next.name, original) // its owner may have removed it
	}
}

func (u *uploader) copy(ctx context.Context, original, name string, next part) error {
	done, err := u.startTransfer(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := u.objects.Copy(ctx, u.container, original, name, next.size); err != nil {
		return err
	}
	u.originals.add(next.name, name)
	u.doneBytes.Add(next.size)
	return nil
}

func (u *uploader) upload(ctx context.Context, name string, next part) error {
	done, err := u.startTransfer(ctx)
	if err != nil {
		return err
	}
	defer done()
	if next.size <= packBytes {
		err = u.uploadFromMemory(ctx, name, next)
	} else {
		err = u.uploadFromDisk(ctx, name, next)
	}
	if err != nil {
		return err
	}
	u.originals.add(next.name, name)
	u.uploadedFiles.Add(int64(len(next.files)))
	return nil
}

func (u *uploader) uploadFromMemory(ctx context.Context, name string, next part) error {
	body := bytes.NewBuffer(make([]byte, 0, next.size+bytes.MinRead))
	for _, file := range next.files {
		content, err := u.set.Open(file.SHA256)
		if err != nil {
			return err
		}
		_, err = body.ReadFrom(content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	if err := u.uploadBytes(ctx, name, body.Bytes()); err != nil {
		return err
	}
	u.doneBytes.Add(next.size)
	return nil
}

// uploadFromDisk reads a file twice. The first time gives its MD5, and the store keeps the second only if it has that.
// The set fails a read that does not have the SHA-256, so no change to a file puts other bytes under its digest.
func (u *uploader) uploadFromDisk(ctx context.Context, name string, next part) error {
	var sent atomic.Int64
	open := func() (io.ReadCloser, error) {
		u.doneBytes.Add(-sent.Swap(0)) // an earlier try
		content, err := u.set.Open(next.name)
		if err != nil {
			return nil, err
		}
		return watched{content, func(n int) error {
			sent.Add(int64(n))
			u.doneBytes.Add(int64(n))
			return nil
		}}, nil
	}
	sum, err := u.md5Of(ctx, next.name)
	if err != nil {
		return err
	}
	return u.uploadStream(ctx, name, store.Stream{Size: next.size, MD5: sum, Open: open})
}

func (u *uploader) md5Of(ctx context.Context, digest string) ([]byte, error) {
	content, err := u.set.Open(digest)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	sum := md5.New()
	_, err = io.Copy(sum, watched{content, func(int) error { return ctx.Err() }})
	return sum.Sum(nil), err
}

func (s shared) uploadBytes(ctx context.Context, name string, body []byte) error {
	sum := md5.Sum(body)
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	return s.uploadStream(ctx, name, store.Stream{Size: int64(len(body)), MD5: sum[:], Open: open})
}

func (s shared) uploadStream(ctx context.Context, name string, stream store.Stream) error {
	for try := 1; ; try++ {
		err := s.objects.Upload(ctx, s.container, name, stream)
		if try == uploadTries || !errors.Is(err, store.ErrMismatch) {
			return err
		}
	}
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
