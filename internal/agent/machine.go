//go:build linux

package agent

import (
	"os"
	"strconv"
	"strings"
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
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, startTime = 0, 19
	if len(afterName) <= startTime || afterName[state] == "Z" {
		return ""
	}
	return afterName[startTime]
}

func hostname() string {
	name, _ := os.Hostname() // only for display
	return name
}
