package hook

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxReplyBytes limits what an installed hook prints as its result.
const maxReplyBytes = 4 << 20

// reply holds a hook's standard output until it is clear which part is a result and which is plain text.
// The result is the whole output or, as some of Heat's hooks let their commands print first, a last line with a status code.
type reply struct {
	held     []byte
	overflow io.Writer
	// passed is set once text has gone to overflow, and midLine while that text ends within a line.
	passed, midLine bool
	// lost is set if what was too long to hold looked like a result.
	lost bool
}

func (r *reply) Write(data []byte) (int, error) {
	r.held = append(r.held, data...)
	if len(r.held) <= maxReplyBytes {
		return len(data), nil
	}
	r.lost = r.lost || !r.passed && opensObject(r.held)
	keep := lastLineStart(r.held)
	if len(r.held)-keep > maxReplyBytes {
		r.lost = r.lost || (keep > 0 || !r.midLine) && opensObject(r.held[keep:])
		keep = len(r.held)
	}
	_, err := r.overflow.Write(r.held[:keep])
	r.passed, r.midLine = true, r.held[keep-1] != '\n'
	r.held = append(r.held[:0], r.held[keep:]...)
	return len(data), err
}

// split finds the result in what is held.
func (r *reply) split() (before []byte, result wire.Result, hasCode bool) {
	starts := []int{0, lastLineStart(r.held)}
	if r.passed {
		starts = starts[1:] // what is held may begin with the end of a line of text
	}
	for _, start := range starts {
		var probe struct {
			Code *json.RawMessage `json:"deploy_status_code"`
		}
		text, whole := r.held[start:], start == 0 && !r.passed
		if json.Unmarshal(text, &probe) == nil && (whole || probe.Code != nil) && json.Unmarshal(text, &result) == nil {
			return r.held[:start], result, probe.Code != nil
		}
	}
	return r.held, wire.Result{}, false
}

func lastLineStart(text []byte) int {
	return bytes.LastIndexByte(bytes.TrimRight(text, " \t\r\n"), '\n') + 1
}

func opensObject(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }
