//go:build linux

package output

import (
	"bytes"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// lineBuffer keeps a run's latest whole lines, and counts all of them.
type lineBuffer struct {
	// text may hold up to twice wire.MaxLinesBytes, so that it is seldom moved.
	text  []byte
	total int64
	// added counts bytes as total counts lines.
	added int64
}

func newLineBuffer(earlier wire.Lines) *lineBuffer {
	b := &lineBuffer{total: earlier.Before}
	b.add([]byte(earlier.Text))
	return b
}

func (b *lineBuffer) add(lines []byte) {
	b.total += int64(bytes.Count(lines, []byte{'\n'}))
	b.added += int64(len(lines))
	if len(b.text)+len(lines) > 2*wire.MaxLinesBytes {
		b.keep(wire.MaxLinesBytes)
	}
	b.text = append(b.text, lines...)
}

// keep drops the oldest lines, until the rest take at most size bytes.
func (b *lineBuffer) keep(size int64) {
	excess := int64(len(b.text)) - size
	if excess > 0 {
		rest := b.text[excess-1:]
		b.text = append(b.text[:0], rest[bytes.IndexByte(rest, '\n')+1:]...)
	}
}

func (b *lineBuffer) latest() wire.Lines {
	b.keep(wire.MaxLinesBytes)
	return wire.Lines{Before: b.total - int64(bytes.Count(b.text, []byte{'\n'})), Text: strings.ToValidUTF8(string(b.text), "\uFFFD")}
}

// lineSplitter holds one stream's unfinished line, so that the other stream's output does not land inside it.
type lineSplitter struct {
	lines      *lineBuffer
	unfinished []byte
	// isCut is set once unfinished has lost its end.
	isCut bool
}

func (s *lineSplitter) add(data []byte) {
	for len(data) > 0 {
		// No line within a piece is too long, so a flood is copied in bulk.
		piece := data[:min(len(data), wire.MaxLineBytes)]
		data = data[len(piece):]
		first := bytes.IndexByte(piece, '\n')
		if first >= 0 {
			last := bytes.LastIndexByte(piece, '\n')
			s.extend(piece[:first])
			s.endLine()
			s.lines.add(piece[first+1 : last+1])
			piece = piece[last+1:]
		}
		s.extend(piece)
	}
}

func (s *lineSplitter) extend(data []byte) {
	s.unfinished = append(s.unfinished, data...)
	if len(s.unfinished) <= wire.MaxLineBytes {
		return
	}
	// A progress bar draws itself again after each carriage return, so only its latest state matters.
	at := bytes.LastIndexByte(bytes.TrimRight(s.unfinished, "\r"), '\r')
	if at >= 0 {
		s.unfinished = append(s.unfinished[:0], s.unfinished[at+1:]...)
		s.isCut = false
	}
	if len(s.unfinished) > wire.MaxLineBytes {
		s.unfinished = s.unfinished[:wire.MaxLineBytes]
		s.isCut = true
	}
}

func (s *lineSplitter) endLine() {
	if s.isCut {
		s.unfinished = append(s.unfinished, wire.LineCut...)
	}
	s.unfinished = append(s.unfinished, '\n')
	s.lines.add(s.unfinished)
	s.unfinished = s.unfinished[:0]
	s.isCut = false
}

// close ends a last line that has no newline.
func (s *lineSplitter) close() {
	if len(s.unfinished) > 0 {
		s.endLine()
	}
}
