//go:build linux

// Package machine answers the agent's questions about where it runs: which instance and boot this is, what variables
// a login gets, and whether a shutdown is coming.
package machine

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/proc"
)

// askTimeout limits a question to systemd.
const askTimeout = 5 * time.Second

// Machine says where to look.
type Machine struct {
	// Root is the directory under which the system's files are.
	Root           string
	InstanceIDFile string
	// BootIDFile has other content after each boot.
	BootIDFile string
	// IsService is set if this agent is the machine's own, and not one that somebody started beside it.
	IsService bool
}

// InstanceID is read each time, as the agent can start before cloud-init has written it. It is empty if unknown.
func (m Machine) InstanceID() string {
	id := readLine(m.InstanceIDFile)
	if id == "iid-datasource-none" || id == "iid-datasource" { // cloud-init's stand-ins when it could not learn the id
		return ""
	}
	return id
}

// BootID includes the start of init, since a container restarts without a new kernel.
func (m Machine) BootID() string {
	first, _ := proc.Find(1)
	return readLine(m.BootIDFile) + "/" + first.Start
}

// IsOther reports whether two instance ids, or two install ids, are both known and differ.
func IsOther(wanted, actual string) bool {
	return wanted != "" && actual != "" && !strings.EqualFold(wanted, actual)
}

// Hostname is only for display, and is empty if unknown.
func Hostname() string {
	name, _ := os.Hostname()
	return name
}

// CloudInitIsOff reports whether systemd will not start cloud-init. Its generator calls it enabled even if its units are masked.
func CloudInitIsOff(ctx context.Context) bool {
	queued, err := ask(ctx, "systemctl", "list-jobs", "--no-legend", "cloud-final.service")
	return err == nil && !strings.Contains(queued, "cloud-final")
}

// CloudInitHasFailed reports whether systemd has seen cloud-init's last stage fail.
func CloudInitHasFailed(ctx context.Context) bool {
	_, err := ask(ctx, "systemctl", "is-failed", "--quiet", "cloud-final.service")
	return err == nil
}

func ask(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answer, err := exec.CommandContext(ctx, program, args...).Output()
	return strings.TrimSpace(string(answer)), err
}

func readLine(name string) string {
	data, _ := os.ReadFile(name) // a missing file means unknown
	line, _, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
	return strings.TrimSpace(line)
}
