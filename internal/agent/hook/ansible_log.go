package hook

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const maxPlayLogLine = 256 << 10

// playLog picks the failed tasks out of Ansible's usual output. They are on standard output, far from its end.
type playLog struct {
	line []byte
	task string
	// refusal is why the plugin has ended the run, if it has.
	refusal string
	// failures are the current task's, which may yet be ignored.
	failures []string
	errors   *ErrorList
}

func (l *playLog) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.line = append(l.line, piece[:min(len(piece), maxPlayLogLine-len(l.line))]...)
		if piece[len(piece)-1] == '\n' {
			l.read(strings.TrimSpace(string(l.line)))
			l.line = l.line[:0]
		}
	}
	return len(data), nil
}

func (l *playLog) read(line string) {
	switch {
	case strings.HasPrefix(line, refusalPrefix):
		l.refusal = strings.TrimPrefix(line, refusalPrefix)
	case strings.HasPrefix(line, "TASK ["), strings.HasPrefix(line, "RUNNING HANDLER ["):
		l.flush()
		l.task = strings.TrimRight(line, "* ")
	case line == "...ignoring":
		l.failures = nil
	case (strings.HasPrefix(line, "fatal: [") || strings.HasPrefix(line, "failed: [")) && len(l.failures) < MaxListedErrors:
		l.failures = append(l.failures, l.task+": "+failureMessage(line))
	}
}

// flush lists the current task's failures, once Ansible can no longer say that it ignores them.
func (l *playLog) flush() {
	for _, failure := range l.failures {
		l.errors.Add(failure)
	}
	l.failures = nil
}

func failureMessage(line string) string {
	var result struct{ Msg, Stderr json.RawMessage }
	_, details, _ := strings.Cut(line, " => ")
	err := json.Unmarshal([]byte(details), &result)
	if err != nil || wire.Text(result.Msg) == "" {
		return line
	}
	if stderr := wire.Text(result.Stderr); stderr != "" {
		return wire.Text(result.Msg) + ": " + stderr
	}
	return wire.Text(result.Msg)
}
