//go:build linux

package output

import (
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Tail keeps the end of a stream.
type Tail struct {
	limit int
	data  []byte
	total int64
}

// NewTail returns a Tail that keeps about limit bytes.
func NewTail(limit int) *Tail { return &Tail{limit: limit} }

// Write never fails.
func (t *Tail) Write(data []byte) (int, error) {
	t.add(data)
	return len(data), nil
}

func (t *Tail) add(data []byte) {
	t.total += int64(len(data))
	data = data[max(0, len(data)-t.limit):]
	if len(t.data)+len(data) > t.limit+t.limit/2 {
		t.data = append(t.data[:0], t.data[len(t.data)+len(data)-t.limit:]...)
	}
	t.data = append(t.data, data...)
}

// String returns the end that takes about limit bytes as JSON, so that binary output is not blown up sixfold only to be cut.
func (t *Tail) String() string {
	start := len(t.data)
	room := t.limit
	for start > 0 && jsonSize(t.data[start-1]) <= room {
		start--
		room -= jsonSize(t.data[start])
	}
	data := t.data[start:]
	notice := ""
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

// OneLine puts one space in the place of each run of spaces and line ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
