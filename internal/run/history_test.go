package run

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// cancelledMachine has a mailbox that never changes, and keeps what the history is told.
type cancelledMachine struct {
	machines
	progress *wire.Progress
	result   *wire.Result
	noted    history.Outcome
}

func (m *cancelledMachine) Progress(context.Context, channel.Mailbox) (*wire.Progress, error) {
	return m.progress, nil
}

func (m *cancelledMachine) Result(context.Context, channel.Mailbox) (*wire.Result, error) {
	return m.result, nil
}

func (m *cancelledMachine) NoteEnd(_ context.Context, _ string, _ channel.Mailbox, ending history.Ending) error {
	m.noted = ending.Outcome
	return nil
}

type forgetfulRecord struct{ contentOnly }

func (forgetfulRecord) End(context.Context, Outcome) error { return nil }

func TestTheHistorySaysCancelledOnlyIfTheMachineDoes(t *testing.T) {
	for want, machine := range map[history.Outcome]*cancelledMachine{
		history.NotStarted: {},
		history.Unknown:    {progress: &wire.Progress{}},
		history.Cancelled:  {progress: &wire.Progress{}, result: &wire.Result{ExitCode: 143, Outcome: wire.Cancelled}},
	} {
		synctest.Test(t, func(t *testing.T) {
			machine.noted = history.Unknown
			run := &Run{Server: Server{Channel: machine}, Record: forgetfulRecord{}, Mailbox: &channel.Mailbox{}}
			err := run.Cancel(t.Context(), "interrupted")
			if err != nil || machine.noted != want {
				t.Errorf("the history says %q, want %q: %v", machine.noted, want, err)
			}
		})
	}
}
