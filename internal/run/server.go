package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Server is where a run goes.
type Server struct {
	Channel  channel.Channel
	ServerID string
	// InstanceID, if set, is the only machine behind the channel that may take the run.
	InstanceID string
}

// Name names the server as well as it can; a message must not fail for want of a name.
func (s Server) Name(ctx context.Context) string {
	description, err := s.Channel.Describe(ctx)
	if err != nil {
		description = "server"
	}
	return fmt.Sprintf("%s (%s)", description, s.ServerID)
}

// Sent reports whether a status may come from this instance. While a server is being replaced, two share one node.
func (s Server) Sent(status *channel.Status) bool {
	return s.InstanceID == "" || status.InstanceID == "" || strings.EqualFold(s.InstanceID, status.InstanceID)
}

// WhySilent says what is known about an agent that has not done what it was asked.
func (s Server) WhySilent(ctx context.Context) string {
	status, err := s.Channel.Status(ctx)
	if err != nil {
		return "Its status could not be read: " + err.Error()
	}
	obstacle := s.obstacleIn(status)
	if obstacle != "" {
		return obstacle
	}
	return fmt.Sprintf("The agent on host %q last reported at %s. Check that the machine is up and can reach the object store; `heat-agent status` there says more.",
		status.Hostname, status.Reported.UTC().Format(time.RFC3339))
}

// obstacleIn returns what a status, or the lack of one, gives as the cause of a run not starting.
func (s Server) obstacleIn(status *channel.Status) string {
	if status == nil {
		return "No agent has ever reported. Check that the machine booted with the node's user_data, that cloud-init has finished there, and that it can reach the object store."
	}
	seen := "at " + status.Reported.UTC().Format(time.RFC3339)
	host := fmt.Sprintf("The agent on host %q", status.Hostname)
	switch {
	case status.BootError != "":
		return fmt.Sprintf("The boot script reported %s: %s.", seen, terminal.Printable(status.BootError))
	case !s.Sent(status):
		return fmt.Sprintf("%s has the instance id %q, but instance_id is %q, so it runs nothing of this deployment.", host, status.InstanceID, s.InstanceID)
	case status.CloudInit != nil && status.CloudInit.Status == wire.CloudInitRunning:
		return fmt.Sprintf("%s was waiting for cloud-init %s; /var/log/cloud-init-output.log there shows how far that is.", host, seen)
	case status.ShutdownDue:
		return fmt.Sprintf("%s was waiting for a reboot or power-off %s.", host, seen)
	case status.Running != "" && isFresh(status):
		return fmt.Sprintf("%s was busy with %q %s, and takes one run at a time.", host, status.Running, seen)
	}
	return ""
}

func isFresh(status *channel.Status) bool {
	return status.Age < wire.StatusInterval+time.Minute
}
