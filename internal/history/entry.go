// Package history keeps an entry for each run on a node, as an object in the node's container: who ran what, when and
// why, and how it ended. An entry holds no input, argument or output, nor anything that is derived from one.
package history

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	format = 1
	// Kept is how long an entry lasts.
	Kept = 90 * 24 * time.Hour

	maxNameBytes = 4096
	digestBytes  = 8
)

// Entry is one run.
type Entry struct {
	Format int       `json:"format"`
	RunID  string    `json:"run_id"`
	Time   time.Time `json:"time"`
	User   User      `json:"user"`
	Subject
	// Digest is what Subject.Digest returns.
	Digest string `json:"digest,omitempty"`
	Reason string `json:"reason,omitempty"`
	Ending
	// Seconds go from Time to the run's end, and so include the wait for the machine. They are nil if that end is not known.
	Seconds *float64 `json:"seconds,omitempty"`
}

// User is the Keystone user who started a run.
type User struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Domain string `json:"domain"`
}

// Subject says what a run is.
type Subject struct {
	Kind Kind `json:"kind"`
	// Name is that of the deployment, step, config or program, or the path of a file.
	Name string `json:"name"`
	// Action is set for a deployment's run and for its steps.
	Action string `json:"action,omitempty"`
}

// Kind is the kind of a Subject.
type Kind string

const (
	KindDeployment Kind = "deployment"
	KindRollback   Kind = "rollback"
	KindStep       Kind = "step"
	KindAction     Kind = "heat_run"
	KindCommand    Kind = "command"
	KindRead       Kind = "read"
	// KindUnreadable stands for an entry that is damaged, or has a newer format. It is never stored.
	KindUnreadable Kind = "unreadable"
)

// Command is the Subject of a command whose first argument is program.
func Command(program string) Subject {
	name := wire.ProgramName(program)
	if len(name) > maxNameBytes {
		name = ""
	}
	return Subject{Kind: KindCommand, Name: name}
}

// Read is the Subject of fetching a file.
func Read(path string) Subject { return Subject{Kind: KindRead, Name: path} }

// HasCode reports whether the run's config is a user's script or config. That of a command holds its arguments.
func (s Subject) HasCode() bool { return s.Kind != KindCommand && s.Kind != KindRead }

// Digest tells one script or config text from another. It leaves out inputs and files, as any of them can be secret.
// The text can have a secret in it too, so the digest has a key, and no guess can be checked against an entry.
func Digest(key string, config wire.Config) string {
	digest := hmac.New(sha256.New, []byte(key))
	digest.Write([]byte(config.Group + "\n"))
	digest.Write(config.Config)
	return hex.EncodeToString(digest.Sum(nil)[:digestBytes])
}

// Digest is that of the run's code, or else of the Name alone.
func (s Subject) Digest(key string, code wire.Config) string {
	if !s.HasCode() {
		code = wire.Config{Group: string(s.Kind), Config: wire.Quote(s.Name)}
	}
	return Digest(key, code)
}

// Ending is how a run ended.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	// ExitCode is nil unless the machine has answered.
	ExitCode *int `json:"exit_code,omitempty"`
}

// Outcome is the word for an Ending.
type Outcome string

const (
	// Unknown is a run that is going on, or whose end nobody has recorded.
	Unknown    Outcome = "unknown"
	Succeeded  Outcome = "succeeded"
	Failed     Outcome = "failed"
	TimedOut   Outcome = "timed out"
	Cancelled  Outcome = "cancelled"
	NotStarted Outcome = "not started"
)

// replaces reports whether an ending says more than a stored one. A machine's answer is final.
func (e Ending) replaces(stored Ending) bool {
	return stored.Outcome == Unknown || stored.ExitCode == nil && e.ExitCode != nil
}

// EndingOf judges a result that nobody waited for, of a run that declares these outputs.
func EndingOf(result wire.Result, outputs []wire.Output) Ending {
	isSetError := func(output wire.Output) bool { return output.ErrorOutput && result.Outputs[output.Name] != nil }
	ending := Ending{Outcome: Succeeded, ExitCode: &result.ExitCode}
	switch {
	case result.Outcome == wire.Cancelled:
		ending.Outcome = Cancelled
	case result.Outcome == wire.TimedOut:
		ending.Outcome = TimedOut
	case result.ExitCode != 0 || slices.ContainsFunc(outputs, isSetError):
		ending.Outcome = Failed
	}
	return ending
}
