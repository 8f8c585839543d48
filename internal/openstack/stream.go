package openstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// bufferedBytes may still be on their way when the last of a stream has been read.
const bufferedBytes = 4 << 20

// Stream is a request body that is read as it is sent. It may take any time, so long as it keeps moving.
type Stream struct {
	Size int64
	// Open is called for each try.
	Open func() (io.ReadCloser, error)
}

// streamBody is one try at sending a Stream.
type streamBody struct {
	source     io.ReadCloser
	size, left int64
	patience   time.Duration
	stall      *time.Timer
	// fault is why the request was ended from this side.
	fault atomic.Pointer[error]
}

// start returns a context that ends once the body has not moved for the time of patience.
func (s *Stream) start(ctx context.Context, service string, patience time.Duration) (*streamBody, context.Context, context.CancelFunc, error) {
	source, err := s.Open()
	if err != nil {
		return nil, nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	body := &streamBody{source: source, size: s.Size, left: s.Size, patience: patience}
	body.stall = time.AfterFunc(patience, func() {
		body.fail(&ConnectionError{service, fmt.Errorf("the upload stood still for %s", patience)})
		cancel()
	})
	return body, ctx, func() {
		cancel()
		body.stall.Stop()
		_ = source.Close()
	}, nil
}

func (b *streamBody) fail(err error) { b.fault.CompareAndSwap(nil, &err) }

// explain keeps a source that cannot be read from being taken for a broken connection, and tried again.
func (b *streamBody) explain(err error) error {
	if fault := b.fault.Load(); fault != nil {
		return *fault
	}
	return err
}

func (b *streamBody) Read(buffer []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	n, err := b.source.Read(buffer[:min(int64(len(buffer)), b.left)])
	b.left -= int64(n)
	wait := b.patience
	if b.left == 0 {
		wait += time.Duration(min(b.size, bufferedBytes)/slowestUpload) * time.Second
	}
	b.stall.Reset(wait)
	if errors.Is(err, io.EOF) {
		if b.left == 0 {
			return n, io.EOF
		}
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		b.fail(err)
	}
	return n, err
}

// Close is there so that net/http hands the body to the transport as it is.
func (b *streamBody) Close() error { return nil }
