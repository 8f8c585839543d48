//go:build linux

package agent

import (
	"os"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/proc"
)

// DefaultBootIDFile is where Linux names the current boot.
const DefaultBootIDFile = "/proc/sys/kernel/random/boot_id"

func readLine(path string) string {
	data, _ := os.ReadFile(path) // a missing file means unknown
	line, _, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
	return strings.TrimSpace(line)
}

// instanceID is read each time, as the agent can start before cloud-init has written it.
func (o Options) instanceID() string {
	switch id := readLine(o.InstanceIDFile); id {
	case "iid-datasource-none", "iid-datasource": // cloud-init's stand-ins when it could not learn the id
		return ""
	default:
		return id
	}
}

// bootID includes the start of init, since a container restarts without a new kernel.
func (o Options) bootID() string {
	return readLine(o.BootIDFile) + "/" + processStart(1)
}

// processStart returns what tells a process from a later one with the same id, or nothing if there is no such process.
func processStart(pid int) string {
	process, _ := proc.Find(pid)
	return process.Start
}

func hostname() string {
	name, _ := os.Hostname() // only for display
	return name
}
