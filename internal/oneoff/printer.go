package oneoff

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// lastWriteTime is how long a command or a fetch that has stopped waits for a reader of its output, such as a pager.
const lastWriteTime = time.Second

// printer writes a command's output in a goroutine of its own, so that a slow reader keeps no reply from being sent.
type printer struct {
	streams map[wire.Stream]io.Writer
	// queue has room for the frames of one report, and those of the result.
	queue chan []byte
	done  chan struct{}

	mu    sync.Mutex
	count int64
	err   error
}

func startPrinter(stdout, stderr io.Writer) *printer {
	p := &printer{streams: map[wire.Stream]io.Writer{wire.Stdout: stdout, wire.Stderr: stderr}, queue: make(chan []byte, 2), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		for frames := range p.queue {
			if p.failure() == nil {
				p.note(p.write(frames))
			}
		}
	}()
	return p
}

// isBehind reports whether a report's frames must wait.
func (p *printer) isBehind() bool { return len(p.queue) > 0 }

func (p *printer) add(frames []byte) { p.queue <- frames }

func (p *printer) write(frames []byte) (count int64, err error) {
	for len(frames) > 0 {
		stream, data, rest, whole := wire.CutFrame(frames)
		if !whole {
			return count, errors.New("the command's output is damaged")
		}
		if _, err := p.streams[stream].Write(data); err != nil {
			return count, fmt.Errorf("writing the command's output: %w", err)
		}
		count += int64(len(data))
		frames = rest
	}
	return count, nil
}

func (p *printer) note(count int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count += count
	p.err = err
}

func (p *printer) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *printer) written() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.count
}

// finish returns nil once all is written.
func (p *printer) finish(ctx context.Context) error {
	close(p.queue)
	select {
	case <-p.done:
		return p.failure()
	case <-ctx.Done():
	}
	select {
	case <-p.done:
		return p.failure()
	case <-time.After(lastWriteTime):
		return fmt.Errorf("%w before all of the output was written", ErrInterrupted)
	}
}
