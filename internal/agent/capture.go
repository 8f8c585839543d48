//go:build linux

package agent

import (
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// progressTailBytes fits wire.MaxStatusBytes even if JSON spells every byte in six.
const progressTailBytes = 8 << 10

// tailBuffer keeps the end of a stream.
type tailBuffer struct {
	limit int
	data  []byte
	total int64
}

func (t *tailBuffer) add(data []byte) {
	t.total += int64(len(data))
	data = data[max(0, len(data)-t.limit):]
	if len(t.data)+len(data) > 2*t.limit {
		t.data = append(t.data[:0], t.data[len(t.data)-t.limit:]...)
	}
	t.data = append(t.data, data...)
}

func (t *tailBuffer) String() string {
	if t.total <= int64(t.limit) {
		return strings.ToValidUTF8(string(t.data), "\uFFFD")
	}
	data := t.data[len(t.data)-t.limit:]
	for skipped := 1; skipped < utf8.UTFMax && !utf8.RuneStart(data[0]); skipped++ {
		data = data[1:]
	}
	return wire.CutNotice + strings.ToValidUTF8(string(data), "\uFFFD")
}

// capture takes a run's two streams, for the result, the progress and the log.
type capture struct {
	mu                   sync.Mutex
	stdout, stderr, both tailBuffer
	log                  *runLog
}

func newCapture(log *runLog, earlier wire.Result) *capture {
	c := &capture{log: log}
	c.stdout.limit, c.stderr.limit, c.both.limit = wire.MaxResultBytes, wire.MaxResultBytes, progressTailBytes
	c.stdout.add([]byte(earlier.Stdout))
	c.stderr.add([]byte(earlier.Stderr))
	return c
}

type captureWriter struct {
	*capture
	stream *tailBuffer
}

func (c *capture) writer(stream *tailBuffer) io.Writer { return captureWriter{c, stream} }

func (w captureWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stream.add(data)
	w.both.add(data)
	w.log.add(data)
	return len(data), nil
}

func (c *capture) tail() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.both.String()
}

func (c *capture) close() (stdout, stderr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log.close()
	return c.stdout.String(), c.stderr.String()
}
