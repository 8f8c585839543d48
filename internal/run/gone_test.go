package run

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// machines is a node whose machines take no run. Those that are up answer each question, one after the other.
type machines struct {
	channel.ByHeat
	channel.Mail
	// last is the instance whose status the node had at first.
	last    string
	up      []string
	deleted string
	novaErr error

	began     time.Time
	questions []time.Time
}

func (*machines) Abilities() channel.Abilities             { return channel.Abilities{Reports: true} }
func (*machines) Describe(context.Context) (string, error) { return "node", nil }
func (*machines) PollInterval() time.Duration              { return wire.DefaultPollInterval }

func (*machines) Result(context.Context, channel.Mailbox) (*wire.Result, error)     { return nil, nil }
func (*machines) Progress(context.Context, channel.Mailbox) (*wire.Progress, error) { return nil, nil }
func (*machines) Cancel(context.Context, channel.Mailbox) error                     { return nil }
func (*machines) Clear(context.Context, channel.Mailbox, bool) error                { return nil }

func (m *machines) InstanceWasDeleted(_ context.Context, id string) (bool, error) {
	return id != "" && id == m.deleted, m.novaErr
}

func (m *machines) AskForStatus(context.Context) error {
	m.questions = append(m.questions, time.Now())
	return nil
}

func (m *machines) Status(context.Context) (*channel.Status, error) {
	instance, reported := m.last, m.began.Add(-time.Hour)
	for _, asked := range m.questions {
		for i, up := range m.up {
			answered := asked.Add(time.Duration(i+1) * time.Second)
			if answered.Before(time.Now()) {
				instance, reported = up, answered
			}
		}
	}
	if instance == "" {
		return nil, nil
	}
	status := wire.Status{AgentVersion: "0.4.0", InstanceID: instance, PublicKey: "key of " + instance}
	return &channel.Status{Status: status, Reported: reported, Age: time.Since(reported)}, nil
}

type outcomeRecord struct{ outcome *Outcome }

func (r *outcomeRecord) Pending() bool              { return r.outcome == nil }
func (*outcomeRecord) Reload(context.Context) error { return nil }

func (*outcomeRecord) Content(context.Context) (softwareconfig.Content, error) {
	return softwareconfig.Content{}, nil
}

func (r *outcomeRecord) End(_ context.Context, outcome Outcome) error {
	r.outcome = &outcome
	return nil
}

func TestOnlyAMachineThatIsGoneExcusesDelete(t *testing.T) {
	const timedOut, deleted, replaced = "Timed out after 10m", "has been deleted in Nova", `now has the instance id "new"`
	for name, c := range map[string]struct {
		instanceID string
		node       machines
		reason     string
	}{
		"silent":                              {"old", machines{last: "old"}, timedOut},
		"silent, with no instance_id":         {"", machines{last: "old"}, timedOut},
		"never reported":                      {"old", machines{}, timedOut},
		"Nova cannot say":                     {"old", machines{last: "old", novaErr: errors.New("down")}, timedOut},
		"deleted":                             {"old", machines{last: "old", deleted: "old"}, deleted},
		"deleted, with no instance_id":        {"", machines{last: "old", deleted: "old"}, deleted},
		"only the one before it was deleted":  {"", machines{last: "old", deleted: "old", up: []string{"new"}}, timedOut},
		"replaced":                            {"old", machines{last: "new", up: []string{"new"}}, replaced},
		"busy beside another, which is later": {"old", machines{last: "new", up: []string{"old", "new"}}, timedOut},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
			defer cancel()
			c.node.began = time.Now()
			var record outcomeRecord
			run := Run{Server: Server{Channel: &c.node, InstanceID: c.instanceID}, Record: &record, Mailbox: &channel.Mailbox{Expires: time.Now().Add(time.Hour)}}
			err := run.Follow(ctx, Watch{Since: c.node.began, WhileMachineExists: true})
			excused, took := errors.Is(err, ErrMachineGone), time.Since(c.node.began)
			if excused != (c.reason != timedOut) || !strings.Contains(record.outcome.Reason, c.reason) || excused && took > 20*time.Second {
				t.Errorf("%s: %v after %s, with the reason %q", name, err, took, record.outcome.Reason)
			}
		})
	}
}

func TestTheOtherMachineOfANodeHoldsUpNoWaitForAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		node := &machines{last: "old", up: []string{"new", "old"}, began: time.Now()}
		key, err := Server{Channel: node, InstanceID: "new"}.awaitKey(ctx, "")
		if key != "key of new" {
			t.Errorf("got %q (%v)", key, err)
		}
	})
}

func TestWhatAnAgentBefore03IsRefused(t *testing.T) {
	inline, _ := softwareconfig.Fill(softwareconfig.Inline("site", "./write-outputs", wire.Extras{}), nil)
	server := Server{Channel: &machines{}}
	old := &channel.Status{Status: wire.Status{AgentVersion: "0.2.0"}}
	released := &channel.Status{Status: wire.Status{AgentVersion: "0.3.0", Features: []wire.Feature{wire.FeatureAnyOutputs}}}
	for name, c := range map[string]struct {
		request          Request
		secrets, refused bool
	}{
		"a plain config":   {Request{}, false, false},
		"an inline script": {Request{Content: inline}, false, true},
		"a secret":         {Request{}, true, true},
		"an update":        {Request{InstallID: "disk"}, false, true},
	} {
		needs := server.needs(c.request, c.secrets)
		if refused := len(server.lacks(old, needs)) > 0; refused != c.refused || len(server.lacks(released, needs)) > 0 {
			t.Errorf("%s needs %q", name, needs)
		}
	}
	stacked := Server{Channel: stackServer{}}
	if needs := stacked.needs(Request{Content: inline, InstallID: "disk"}, false); len(needs) > 0 {
		t.Errorf("a stack's server needs %q", needs)
	}
}

type stackServer struct{ *machines }

func (stackServer) Abilities() channel.Abilities { return channel.Abilities{} }
