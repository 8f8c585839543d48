package redact

import (
	"bytes"
	"io"
)

// maxHeldSequenceBytes limits the terminal sequences that are held back behind what may be the start of a secret.
const maxHeldSequenceBytes = 64 << 10

// Writer hides secrets in a stream, also those that are split across writes, or have terminal sequences inside them.
type Writer struct {
	patterns [][]byte
	out      io.Writer
	// held is the end of the stream, which could be the start of a secret.
	held []byte
	// secret is 1 for each byte of held that is known to be part of one, and 0 for the rest.
	secret []byte
	// view is that of held. It is kept only to use its memory again.
	view view
	// covering is set while the last thing written is a Cover.
	covering bool
}

// Writer returns a filter in front of out. Close it to write what it holds back.
func (m *Mask) Writer(out io.Writer) *Writer {
	return &Writer{patterns: m.patterns, out: out}
}

func (w *Writer) Write(data []byte) (int, error) {
	if len(w.patterns) == 0 {
		return w.out.Write(data)
	}
	w.held = append(w.held, data...)
	w.secret = append(w.secret, make([]byte, len(data))...)
	w.view.read(w.held, true)
	w.markSecrets()
	err := w.release(w.safeLength())
	if len(w.held) > maxHeldSequenceBytes {
		w.dropHeldSequences()
	}
	return len(data), err
}

// Close writes what was held back. If the stream stops within a secret, it hides that start too.
func (w *Writer) Close() error { return w.finish(true) }

func (w *Writer) finish(openEnded bool) error {
	w.view.read(w.held, false)
	w.markSecrets()
	if openEnded {
		w.markStartsAtEnd()
	}
	return w.release(len(w.held))
}

func (w *Writer) markStartsAtEnd() {
	for _, pattern := range w.patterns {
		start := partialStart(w.view.shown, pattern)
		if len(w.view.shown)-start >= shortestAtEnd {
			w.mark(w.view.origin(start), len(w.held))
		}
	}
}

// markSecrets looks both at the bytes, since a secret may be inside a sequence, and at what a terminal shows of them.
func (w *Writer) markSecrets() {
	for _, pattern := range w.patterns {
		findAll(w.held, pattern, w.mark)
		if len(w.view.gaps) > 0 {
			findAll(w.view.shown, pattern, func(start, end int) { w.mark(w.view.origin(start), w.view.origin(end-1)+1) })
		}
	}
}

func (w *Writer) mark(start, end int) {
	for at := start; at < end; at++ {
		w.secret[at] = 1
	}
}

// findAll calls found with each stretch of text that matches of pattern cover. It finds overlapping matches too,
// so that hiding one secret never leaves part of another.
func findAll(text, pattern []byte, found func(start, end int)) {
	start, end := 0, 0
	for from := 0; ; from++ {
		offset := bytes.Index(text[from:], pattern)
		if offset < 0 {
			break
		}
		from += offset
		if from >= end {
			if end > 0 {
				found(start, end)
			}
			start = from
		}
		end = from + len(pattern)
	}
	if end > 0 {
		found(start, end)
	}
}

// safeLength returns how much of held no later write can make part of a secret. It does not end inside a sequence.
func (w *Writer) safeLength() int {
	safe := w.view.end
	for _, pattern := range w.patterns {
		inBytes := partialStart(w.held, pattern)
		inView := w.view.origin(partialStart(w.view.shown, pattern))
		safe = min(safe, inBytes, inView)
	}
	for _, g := range w.view.gaps {
		if g.start < safe && safe < g.end {
			return g.start
		}
	}
	return safe
}

// partialStart returns where the longest end of text that begins pattern starts, or the length of text.
func partialStart(text, pattern []byte) int {
	for from := max(0, len(text)-len(pattern)+1); ; from++ {
		offset := bytes.IndexByte(text[from:], pattern[0])
		if offset < 0 {
			return len(text)
		}
		from += offset
		if bytes.HasPrefix(pattern, text[from:]) {
			return from
		}
	}
}

// dropHeldSequences keeps a flood of control characters from filling the memory. Writing what is held could show a secret.
func (w *Writer) dropHeldSequences() {
	w.view.read(w.held, true)
	if w.view.end-len(w.view.shown) <= maxHeldSequenceBytes {
		return
	}
	kept, from := 0, 0
	rest := gap{start: len(w.held), end: len(w.held)}
	for _, g := range append(w.view.gaps, rest) {
		copy(w.held[kept:], w.held[from:g.start])
		copy(w.secret[kept:], w.secret[from:g.start])
		kept += g.start - from
		from = g.end
	}
	w.held = w.held[:kept]
	w.secret = w.secret[:kept]
}

func (w *Writer) release(count int) error {
	var err error
	for start := 0; start < count && err == nil; {
		hidden := w.secret[start] == 1
		length := bytes.IndexByte(w.secret[start:count], 1-w.secret[start])
		if length < 0 {
			length = count - start
		}
		if !hidden {
			_, err = w.out.Write(w.held[start : start+length])
		} else if !w.covering {
			_, err = io.WriteString(w.out, Cover)
		}
		w.covering = hidden
		start += length
	}
	w.held = append(w.held[:0], w.held[count:]...)
	w.secret = append(w.secret[:0], w.secret[count:]...)
	return err
}
