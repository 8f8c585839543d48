package hooktest

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Encode returns a value as JSON.
func Encode(t testing.TB, value any) json.RawMessage {
	t.Helper()
	encoded, err := wire.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// NewJob returns a job with directories of its own, and with the named outputs declared.
func NewJob(t testing.TB, group string, config any, inputs map[string]any, outputs ...string) hook.Job {
	t.Helper()
	job := hook.Job{
		Config:  wire.Config{ID: "run-1", Name: "site", Group: group, Config: Encode(t, config)},
		WorkDir: t.TempDir(), CacheDir: t.TempDir(),
	}
	for name, value := range inputs {
		job.Config.Inputs = append(job.Config.Inputs, wire.Input{Name: name, Value: Encode(t, value)})
	}
	for _, name := range outputs {
		job.Config.Outputs = append(job.Config.Outputs, wire.Output{Name: name})
	}
	return job
}

// Outcome is how a job ended, and what it printed.
type Outcome struct {
	hook.Exit
	Stdout, Stderr string
}

// Run runs a job to its end.
func Run(ctx context.Context, hooks hook.Table, job hook.Job) Outcome {
	var stdout, stderr bytes.Buffer
	job.Stdout, job.Stderr = &stdout, &stderr
	exit := hooks.Run(ctx, job)
	return Outcome{exit, stdout.String(), stderr.String()}
}

// Want checks the exit code, and that the reason holds each of the given texts.
func (o Outcome) Want(t testing.TB, code int, inReason ...string) Outcome {
	t.Helper()
	if o.Code != code {
		t.Fatalf("exit code %d, want %d\nreason: %s\nstdout: %s\nstderr: %s", o.Code, code, o.Reason, o.Stdout, o.Stderr)
	}
	for _, text := range inReason {
		if !strings.Contains(o.Reason, text) {
			t.Errorf("the reason lacks %q:\n%s", text, o.Reason)
		}
	}
	return o
}

// WantOutput checks an output's text.
func (o Outcome) WantOutput(t testing.TB, name, want string) {
	t.Helper()
	if value, given := o.Outputs[name]; !given || wire.Text(value) != want {
		t.Errorf("output %s = %s, want %q", name, value, want)
	}
}

// WithOptions returns the job with these options in place of its own.
func WithOptions(t testing.TB, job hook.Job, options map[string]any) hook.Job {
	t.Helper()
	job.Config.Options = map[string]json.RawMessage{}
	for name, value := range options {
		job.Config.Options[name] = Encode(t, value)
	}
	return job
}

// WantJSON checks the JSON that an output's text spells.
func (o Outcome) WantJSON(t *testing.T, name string, want any) {
	t.Helper()
	if got := wire.Text(o.Outputs[name]); !jsonvalue.Equal(json.RawMessage(got), want) {
		t.Errorf("output %s:\n got %s\nwant %s", name, got, jsonvalue.Canonical(want))
	}
}

// Texts that a tool would spoil by evaluating them, or by quoting them badly.
const (
	AwkwardText = "it's \"q\" \\ \\' \\\\ ${x} $y %{z} {{ 1 }} \\u{41} é 😀\r\n\\"
	SecretText  = "s3cr3t-%{x}-{{y}}"
)
