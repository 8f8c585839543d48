//go:build linux

package commands

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxBacklogBytes lets one report fill while the one before it is on its way.
const maxBacklogBytes = 2 * wire.MaxReportFrames

// backlog is the output that the caller has not confirmed. While it is full a write waits, and so does the program.
// It is safe for concurrent use.
type backlog struct {
	mu      sync.Mutex
	changed *sync.Cond
	output  wire.CommandOutput
	// released is set once no write may wait. cut is set once one was dropped for that, and so must all later ones be.
	released, cut bool
}

// newBacklog returns one whose writes wait until ctx ends at most.
func newBacklog(ctx context.Context) *backlog {
	b := &backlog{}
	b.changed = sync.NewCond(&b.mu)
	context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.released = true
		b.changed.Broadcast()
	})
	return b
}

type streamWriter struct {
	backlog *backlog
	stream  wire.Stream
}

// writer returns one that cannot fail.
func (b *backlog) writer(stream wire.Stream) io.Writer { return streamWriter{b, stream} }

func (w streamWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, wire.MaxFrameData) {
		w.backlog.add(w.stream, part)
	}
	return len(data), nil
}

func (b *backlog) add(stream wire.Stream, data []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.output.Frames) >= maxBacklogBytes && !b.released {
		b.changed.Wait()
	}
	b.output.Printed += int64(len(data))
	b.cut = b.cut || len(b.output.Frames) >= maxBacklogBytes
	if !b.cut {
		b.output.Frames = wire.AppendFrame(b.output.Frames, stream, data)
	}
}

func (b *backlog) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.output.Frames)
}

// oldest returns as many whole frames as fit limit. Their bytes never change.
func (b *backlog) oldest(limit int) wire.CommandOutput {
	b.mu.Lock()
	defer b.mu.Unlock()
	oldest := b.output
	oldest.Frames = oldest.Frames[:min(limit, len(oldest.Frames))]
	rest := oldest.Frames
	for whole := true; whole; {
		_, _, rest, whole = wire.CutFrame(rest)
	}
	oldest.Frames = oldest.Frames[:len(oldest.Frames)-len(rest)]
	return oldest
}

// confirm forgets the first bytes of all frames so far.
func (b *backlog) confirm(received int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := received - b.output.Start
	if count <= 0 || count > int64(len(b.output.Frames)) {
		return
	}
	b.output.Start, b.output.Frames = received, b.output.Frames[count:]
	b.changed.Broadcast()
}
