//go:build linux

// Package output takes what a run prints, and keeps it for the result, the progress reports and the log on disk.
package output

import (
	"io"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// progressTailBytes is well within wire.MaxStatusBytes.
	progressTailBytes = 8 << 10
	// keptLinesBytes is how much of its latest lines a run repeats however old they are.
	keptLinesBytes = 16 << 10
)

// Capture takes a run's two streams. It is safe for concurrent use.
type Capture struct {
	mu             sync.Mutex
	stdout, stderr stream
	both           *Tail
	log            *Log
	lines          *lineBuffer
	// linesWanted is unset where nobody reads lines, as in a stack, whose results must fit Heat's limit.
	linesWanted bool
}

// stream is one of a Capture's two.
type stream struct {
	capture  *Capture
	tail     *Tail
	splitter lineSplitter
}

// NewCapture carries on from earlier, which holds what the run printed before a reboot.
func NewCapture(log *Log, earlier wire.Result) *Capture {
	c := &Capture{log: log, lines: newLineBuffer(earlier.Lines), both: NewTail(progressTailBytes)}
	c.stdout = c.newStream(earlier.Stdout)
	c.stderr = c.newStream(earlier.Stderr)
	return c
}

func (c *Capture) newStream(earlier string) stream {
	tail := NewTail(wire.MaxResultBytes)
	tail.add([]byte(earlier))
	return stream{capture: c, tail: tail, splitter: lineSplitter{lines: c.lines}}
}

// Stdout takes the run's standard output. Writing to it cannot fail.
func (c *Capture) Stdout() io.Writer { return &c.stdout }

// Stderr takes the run's standard error. Writing to it cannot fail.
func (c *Capture) Stderr() io.Writer { return &c.stderr }

func (s *stream) Write(data []byte) (int, error) {
	s.capture.mu.Lock()
	defer s.capture.mu.Unlock()
	s.tail.add(data)
	s.splitter.add(data)
	s.capture.both.add(data)
	s.capture.log.add(data)
	return len(data), nil
}

// Tail returns the end of both streams together.
func (c *Capture) Tail() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.both.String()
}

func (c *Capture) wantLines() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.linesWanted = true
}

// linesSoFar returns the latest lines, and the bytes of all lines up to their end.
func (c *Capture) linesSoFar() (lines wire.Lines, printed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.linesWanted {
		return wire.Lines{}, 0
	}
	return c.lines.latest(), c.lines.added
}

// LatestLines returns the lines that a reader of the progress may not have had yet.
func (c *Capture) LatestLines() wire.Lines {
	lines, _ := c.linesSoFar()
	return lines
}

// forgetLines stops repeating the lines of an earlier linesSoFar, but for the last keptLinesBytes.
func (c *Capture) forgetLines(printed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lines.keep(max(c.lines.added-printed, keptLinesBytes))
}

// Close returns the end of each stream.
func (c *Capture) Close() (stdout, stderr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log.close()
	c.stdout.splitter.close()
	c.stderr.splitter.close()
	return c.stdout.tail.String(), c.stderr.tail.String()
}
