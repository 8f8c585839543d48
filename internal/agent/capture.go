//go:build linux

package agent

import (
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// progressTailBytes is well within wire.MaxStatusBytes.
	progressTailBytes = 8 << 10
	// keptLinesBytes is how much of its latest lines a run repeats however old they are.
	keptLinesBytes = 16 << 10
)

// tailBuffer keeps the end of a stream.
type tailBuffer struct {
	limit int
	data  []byte
	total int64
}

func (t *tailBuffer) add(data []byte) {
	t.total += int64(len(data))
	data = data[max(0, len(data)-t.limit):]
	if len(t.data)+len(data) > t.limit+t.limit/2 {
		t.data = append(t.data[:0], t.data[len(t.data)+len(data)-t.limit:]...)
	}
	t.data = append(t.data, data...)
}

// String returns the end that takes about limit bytes as JSON, so that binary output is not blown up sixfold only to be cut.
func (t *tailBuffer) String() string {
	start := len(t.data)
	for room := t.limit; start > 0 && jsonSize(t.data[start-1]) <= room; start-- {
		room -= jsonSize(t.data[start-1])
	}
	data, notice := t.data[start:], ""
	if int64(len(data)) < t.total {
		notice = wire.CutNotice
		for skipped := 1; skipped < utf8.UTFMax && len(data) > 0 && !utf8.RuneStart(data[0]); skipped++ {
			data = data[1:]
		}
	}
	return notice + strings.ToValidUTF8(string(data), "\uFFFD")
}

func jsonSize(char byte) int {
	switch {
	case char == '\n' || char == '\r' || char == '\t' || char == '"' || char == '\\':
		return len(`\n`)
	case char < ' ':
		return len(`\u0000`)
	}
	return 1
}

// capture takes a run's two streams, for the result, the progress and the log.
type capture struct {
	mu                   sync.Mutex
	stdout, stderr, both tailBuffer
	log                  *runLog
	lines                *lineBuffer
	splitters            map[*tailBuffer]*lineSplitter
	// linesWanted is unset where nobody reads lines, as in a stack, whose results must fit Heat's limit.
	linesWanted bool
}

func newCapture(log *runLog, earlier wire.Result) *capture {
	c := &capture{log: log, lines: newLineBuffer(earlier.Lines)}
	c.splitters = map[*tailBuffer]*lineSplitter{&c.stdout: {lines: c.lines}, &c.stderr: {lines: c.lines}}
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
	w.splitters[w.stream].add(data)
	return len(data), nil
}

func (c *capture) tail() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.both.String()
}

func (c *capture) wantLines() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.linesWanted = true
}

// linesSoFar returns the latest lines, and the bytes of all lines up to their end.
func (c *capture) linesSoFar() (lines wire.Lines, printed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.linesWanted {
		return wire.Lines{}, 0
	}
	return c.lines.latest(), c.lines.added
}

func (c *capture) latestLines() wire.Lines {
	lines, _ := c.linesSoFar()
	return lines
}

// forgetLines stops repeating the lines of an earlier linesSoFar, but for the last keptLinesBytes.
func (c *capture) forgetLines(printed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lines.keep(max(c.lines.added-printed, keptLinesBytes))
}

func (c *capture) close() (stdout, stderr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log.close()
	c.splitters[&c.stdout].close()
	c.splitters[&c.stderr].close()
	return c.stdout.String(), c.stderr.String()
}
