package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// replacementTime is how long a broken machine may go on reporting while the apply that replaces it gets under way.
const replacementTime = 2 * time.Minute

// bootWatch is what one wait has seen of a node's statuses. The first may be from a machine that no longer exists.
type bootWatch struct {
	looked        bool
	first, latest *channel.Status
}

func (w *bootWatch) observe(status *channel.Status) {
	w.latest = status
	if !w.looked {
		w.looked, w.first = true, status
	}
}

// isNew reports whether the latest status was sent during the wait.
func (w *bootWatch) isNew() bool {
	return w.latest != nil && (w.first == nil || w.latest.Reported.After(w.first.Reported))
}

// sawFatalError reports whether the latest status has a fatal boot error, whichever machine sent it.
func (w *bootWatch) sawFatalError() bool { return w.latest != nil && w.latest.BootErrorFatal }

// cannotStartAgent reports whether the machine that is waited for will never have an agent. A rebuild keeps the
// instance id, so only a new status counts. Without an instance id, nothing orders the wait after the server's
// replacement, so a machine that may have been broken already gets time to go away.
func (w *bootWatch) cannotStartAgent(instanceID string) bool {
	switch {
	case !w.sawFatalError() || !w.isNew():
		return false
	case instanceID != "":
		return strings.EqualFold(instanceID, w.latest.InstanceID)
	case w.first == nil || !w.first.BootErrorFatal && w.first.InstanceID == w.latest.InstanceID:
		return true
	}
	began := w.first.Reported.Add(w.first.Age)
	return w.latest.Reported.Sub(began) > replacementTime
}

func (w *bootWatch) fatalError() string {
	return fmt.Sprintf("The machine cannot start its agent, and waiting will not change that: %s.", terminal.Printable(w.latest.BootError))
}

// readiness is what a status says of a machine's first boot.
type readiness int

const (
	notYet readiness = iota
	ready
	degraded
	cloudInitFailed
	noAgent
	agentTooOld
)

// readiness judges the latest status. upgrade is the digest of the agent that the node is told to run, if any.
func (w *bootWatch) readiness(server Server, upgrade string) readiness {
	status := w.latest
	switch {
	case w.cannotStartAgent(server.InstanceID):
		return noAgent
	case !w.isNew() || !server.Sent(status) || status.BootError != "" || status.ShutdownDue:
		return notYet
	case status.CloudInit == nil && upgrade != "" && upgrade != status.AgentSHA256 && upgrade != status.FailedUpgrade:
		return notYet
	case status.CloudInit == nil:
		return agentTooOld
	}
	switch status.CloudInit.Status {
	case wire.CloudInitAbsent, wire.CloudInitDone:
		return ready
	case wire.CloudInitDegraded:
		return degraded
	case wire.CloudInitError:
		return cloudInitFailed
	}
	return notYet
}

// AwaitReady waits until the server's agent has reported and cloud-init has ended, and returns that status, with a
// warning if cloud-init is degraded. upgrade is the digest of the agent that the node is told to run, if any.
func (s Server) AwaitReady(ctx context.Context, upgrade string) (status *channel.Status, warning string, err error) {
	if !s.Channel.Abilities().Reports {
		return nil, "", errors.New("only a heat_node reports how its machine booted")
	}
	var watch bootWatch
	err = s.awaitStatus(ctx, statusWait{
		done: func(status *channel.Status) (bool, error) {
			watch.observe(status)
			return watch.readiness(s, upgrade) != notYet, nil
		},
		// The boot script answers no question, but it repeats itself unasked.
		worthAsking: func(status *channel.Status) bool {
			return s.isFromAnother(status) || status != nil && status.BootError == ""
		},
	})
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		return nil, "", fmt.Errorf("timed out waiting for %s. %s", s.Name(ctx), s.whyNotReady(ctx, watch.latest))
	}
	if err != nil {
		return nil, "", err
	}
	status = watch.latest
	switch watch.readiness(s, upgrade) {
	case noAgent:
		return nil, "", fmt.Errorf("%s has no agent. %s", s.Name(ctx), watch.fatalError())
	case agentTooOld:
		return nil, "", fmt.Errorf("%s runs version %q of the agent, which does not report on cloud-init, so how the machine booted is unknown. "+
			"Give the heat_node this provider's agent and upgrade_agent = true, or put a newer agent in the image", s.Name(ctx), status.AgentVersion)
	case cloudInitFailed:
		return nil, "", errors.New(describeCloudInit("failed", s.Name(ctx), status.CloudInit, strings.Clone))
	case degraded:
		warning = describeCloudInit("finished with warnings", s.Name(ctx), status.CloudInit, strings.Clone)
	}
	return status, warning, nil
}

func (s Server) whyNotReady(ctx context.Context, status *channel.Status) string {
	if s.isFromAnother(status) && status.BootError == "" {
		return fmt.Sprintf("The last report is from the instance %q, but instance_id is %q.", status.InstanceID, s.InstanceID)
	}
	return s.WhySilent(ctx)
}

// Rebuilt reports whether a status shows that the server no longer has the disk whose agent had an install id.
func (s Server) Rebuilt(status *channel.Status, installID string) bool {
	if status != nil && status.BootError != "" { // older boot scripts do not say which machine they are on
		return s.InstanceID == "" || strings.EqualFold(s.InstanceID, status.InstanceID)
	}
	return status != nil && status.InstallID != "" && status.InstallID != installID && s.Sent(status)
}

// CloudInitFailure describes how cloud-init failed on the machine with an install id, if its status says that it did.
func (r *Run) CloudInitFailure(ctx context.Context, installID string) string {
	if installID == "" {
		return ""
	}
	status, _ := r.Channel.Status(ctx) // only a note depends on it
	if status == nil || status.InstallID != installID || status.CloudInit == nil || status.CloudInit.Status != wire.CloudInitError {
		return ""
	}
	return describeCloudInit("failed", r.Name(ctx), status.CloudInit, r.Mask(ctx).Text)
}

func describeCloudInit(how, server string, result *wire.CloudInit, hide func(string) string) string {
	text := fmt.Sprintf("cloud-init %s on %s:\n%s", how, server, terminal.Indent(LastLines(hide(strings.Join(result.Errors, "\n")))))
	output := LastLines(hide(result.Output))
	if output != "" {
		text += "\n\nIts last lines of output before that:\n" + terminal.Indent(output)
	}
	return text + "\n\nThe machine has the rest in /var/log/cloud-init-output.log."
}
