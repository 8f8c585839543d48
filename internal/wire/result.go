package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxResultBytes keeps an encoded Result, and the request that records it, under Heat's default body limit of 1 MiB.
const MaxResultBytes = 900_000

// CutNotice starts a stream whose beginning was dropped.
const CutNotice = "[earlier output was cut]\n"

// Outcome says how a run ended when that was not by its own exit.
type Outcome string

// Outcomes. Each comes with a non-zero exit code, so that Heat sees a failure too.
const (
	Cancelled   Outcome = "cancelled"
	TimedOut    Outcome = "timeout"
	Interrupted Outcome = "interrupted"
	// Rebuilt is an UPDATE that did not start, as the machine has not had CREATE.
	Rebuilt Outcome = "rebuilt"
)

const (
	keyStdout    = "deploy_stdout"
	keyStderr    = "deploy_stderr"
	keyExitCode  = "deploy_status_code"
	keyOutcome   = "deploy_outcome"
	keyReason    = "deploy_reason"
	keyInstallID = "deploy_install_id"
	keyExact     = "deploy_outputs_exact"
	keyLines     = "deploy_lines"
	keyNotices   = "deploy_agent_notices"
)

// Result is the body of a Heat deployment signal: one flat JSON object. Heat ignores the keys that it does not know.
type Result struct {
	Stdout   string
	Stderr   string
	ExitCode int
	Outputs  map[string]json.RawMessage
	Outcome  Outcome
	// Reason explains a failure where the exit code does not.
	Reason    string
	InstallID string
	// LacksExitCode is set when a body is read that has none, as no result of heat-agent's does.
	LacksExitCode bool
	// ExactOutputs is in results that an agent of 0.3.0 sent. Nothing depends on it.
	ExactOutputs bool
	// Notices are sentences that the user must see even if the run succeeded, such as where a changed file was copied to.
	Notices []string
	// Lines carries on from the last Progress. It is only shown and never recorded, so MaxResultBytes leaves it out.
	Lines Lines
}

// MarshalJSON writes the flat form.
func (r Result) MarshalJSON() ([]byte, error) {
	flat := map[string]json.RawMessage{}
	maps.Copy(flat, r.Outputs)
	flat[keyStdout], flat[keyStderr] = Quote(r.Stdout), Quote(r.Stderr)
	flat[keyExitCode] = json.RawMessage(strconv.Itoa(r.ExitCode))
	for key, text := range map[string]string{keyOutcome: string(r.Outcome), keyReason: r.Reason, keyInstallID: r.InstallID} {
		delete(flat, key)
		if text != "" {
			flat[key] = Quote(text)
		}
	}
	delete(flat, keyExact)
	delete(flat, keyLines)
	delete(flat, keyNotices)
	if r.ExactOutputs {
		flat[keyExact] = Encode(true)
	}
	if len(r.Notices) > 0 {
		flat[keyNotices] = Encode(r.Notices)
	}
	if r.Lines != (Lines{}) {
		flat[keyLines] = Encode(r.Lines)
	}
	return Marshal(flat)
}

// UnmarshalJSON reads a signal from any agent or hook.
func (r *Result) UnmarshalJSON(data []byte) error {
	var flat map[string]json.RawMessage
	if err := json.Unmarshal(data, &flat); err != nil || flat == nil {
		return errors.New("a result must be a JSON object")
	}
	take := func(key string) string {
		defer delete(flat, key)
		return Text(flat[key])
	}
	_, hasExitCode := flat[keyExitCode]
	*r = Result{
		Stdout: take(keyStdout), Stderr: take(keyStderr), ExitCode: exitCode(take(keyExitCode)),
		Outcome: Outcome(take(keyOutcome)), Reason: take(keyReason), InstallID: take(keyInstallID), Outputs: flat,
		LacksExitCode: !hasExitCode,
	}
	r.ExactOutputs = take(keyExact) == "true"
	_ = json.Unmarshal([]byte(take(keyLines)), &r.Lines) // often absent
	_ = json.Unmarshal([]byte(take(keyNotices)), &r.Notices)
	r.Notices = FitNotices(r.Notices)
	return nil
}

// exitCode reads a status code as Heat does: absent or false is success, and any other non-number is failure.
func exitCode(text string) int {
	if code, err := strconv.Atoi(text); err == nil {
		return code
	}
	if text == "" || text == "false" || text == "0.0" {
		return 0
	}
	return 1
}

// Fit returns the result within MaxResultBytes, measured after JSON escaping. The streams lose their beginnings.
// Outputs are never cut, since a partial value is a wrong one: if they do not fit, the run fails and says so.
func (r Result) Fit() Result {
	const leastRoom, mostReason = 16 << 10, 32 << 10
	if len(r.Reason) > mostReason {
		r.Reason = strings.ToValidUTF8(r.Reason[:mostReason], "") + " [cut]"
	}
	r.Notices = FitNotices(r.Notices)
	room := r.roomForStreams()
	if room < leastRoom {
		r.Reason = fmt.Sprintf("the outputs take %d bytes as JSON, and a result holds %d", MaxResultBytes-room, MaxResultBytes-leastRoom)
		r.Outputs = nil
		if r.ExitCode == 0 {
			r.ExitCode = 1
		}
		room = r.roomForStreams()
	}
	r.Stderr = tailWithin(r.Stderr, max(room/2, room-len(Quote(r.Stdout))))
	r.Stdout = tailWithin(r.Stdout, room-len(Quote(r.Stderr)))
	return r
}

func (r Result) roomForStreams() int {
	r.Stdout, r.Stderr, r.Lines = "", "", Lines{}
	encoded, _ := r.MarshalJSON() // outputs that are not JSON fail when the result is sent
	return MaxResultBytes - len(encoded)
}

// tailWithin returns an end of text whose JSON form takes at most room bytes.
func tailWithin(text string, room int) string {
	size := len(Quote(text))
	if size <= room {
		return text
	}
	for size > room && text != "" {
		text = text[max(len(text)-int(int64(len(text))*int64(room)/int64(size)), min(64, len(text))):]
		for skipped := 1; skipped < utf8.UTFMax && text != "" && !utf8.RuneStart(text[0]); skipped++ {
			text = text[1:]
		}
		size = len(Quote(CutNotice + text))
	}
	return CutNotice + text
}
