package main

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// maxLineBytes is where a line that has a node's name in front is broken, so that one without an end takes no more memory.
const maxLineBytes = 1 << 20

// forReader returns a writer for a machine's bytes. A terminal gets them as safe text, and anything else as they are.
// Close writes what was held back, and leaves the stream open.
func forReader(stream io.Writer) io.WriteCloser {
	if isTerminal(stream) {
		return terminal.NewWriter(stream)
	}
	return unclosed{stream}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// isClosedPipe reports whether a write failed as its reader has had enough, as head does.
func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	if runtime.GOOS == "windows" {
		return errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)
	}
	return errors.Is(err, syscall.EPIPE)
}

// lineWriter writes whole lines, each with a node's name in front.
type lineWriter struct {
	to         io.Writer
	toTerminal bool
	prefix     string
	// turn is shared with the writers of other nodes, and failed is told of a write that fails.
	turn   *sync.Mutex
	failed func(error)
	// partial is a line that has not ended.
	partial []byte
}

func newLineWriter(to io.Writer, name string, turn *sync.Mutex, failed func(error)) *lineWriter {
	return &lineWriter{to: to, toTerminal: isTerminal(to), prefix: name + ": ", turn: turn, failed: failed}
}

func (w *lineWriter) Write(data []byte) (int, error) {
	var lines []byte
	for part := range bytes.Lines(data) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		w.partial = append(w.partial, text...)
		if ended || len(w.partial) >= maxLineBytes {
			lines = w.endLine(lines)
		}
	}
	return len(data), w.send(lines)
}

// Close ends the last line.
func (w *lineWriter) Close() error {
	if len(w.partial) == 0 {
		return nil
	}
	return w.send(w.endLine(nil))
}

// endLine moves the partial line to the end of lines. On a terminal a carriage return starts a line too.
func (w *lineWriter) endLine(lines []byte) []byte {
	text := append(w.partial, '\n')
	w.partial = text[:0]
	if w.toTerminal {
		text = []byte(terminal.Printable(string(text)))
	}
	for line := range bytes.Lines(text) {
		lines = append(lines, w.prefix...)
		lines = append(lines, line...)
	}
	return lines
}

func (w *lineWriter) send(lines []byte) error {
	if len(lines) == 0 {
		return nil
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	_, err := w.to.Write(lines)
	if err != nil {
		w.failed(err)
	}
	return err
}
