//go:build linux

// Package results writes how each run ended in the journal, and then delivers it beside the main loop, so that an outage holds up no run.
package results

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/poll"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Options are what a Sender needs.
type Options struct {
	Journal  *journal.Journal
	Client   *web.Client
	Reporter report.Reporter
	Poller   *poll.Poller
	Machine  machine.Machine
	Recorder *activity.Recorder
	Log      *slog.Logger
}

// Sender records and delivers results.
type Sender struct {
	Options
	wake chan struct{}
	// attempts is by run id. Only Run, and after it Drain, use it.
	attempts map[string]*attempts
}

// NewSender sends nothing until Run or Drain is called.
func NewSender(options Options) *Sender {
	return &Sender{Options: options, wake: make(chan struct{}, 1), attempts: map[string]*attempts{}}
}

// Finish records a run's result, for Run to deliver. A result with an outcome or a reason is a failure.
func (s *Sender) Finish(record journal.Record, result wire.Result) {
	if result.ExitCode == 0 && (result.Outcome != "" || result.Reason != "") {
		result.ExitCode = 1
	}
	result.InstallID = s.Journal.InstallID
	result = result.Fit()
	record.Phase = journal.Unsent
	record.EndedAt = time.Now().UTC()
	record.Result = &result
	record.Resume = nil
	s.Save(record)
	s.Log.Info("run ended", "name", record.Name, "id", record.ID, "result", Describe(record))
	pace.Wake(s.wake)
}

// Save records a change that must take effect even on a full disk: the journal then holds it in memory, and the
// failure shows as a problem in `heat-agent status`.
func (s *Sender) Save(record journal.Record) {
	err := s.Journal.Save(record)
	s.Recorder.SetProblem("journal", err)
}

// Describe says in a few words how a run ended. The record must have a result.
func Describe(record journal.Record) string {
	switch {
	case record.Result.Outcome != "":
		return string(record.Result.Outcome)
	case record.Result.ExitCode != 0:
		return fmt.Sprintf("failed (exit code %d)", record.Result.ExitCode)
	case record.ErrorOutput != "":
		return fmt.Sprintf("failed (error output %q)", record.ErrorOutput)
	}
	return "succeeded"
}
