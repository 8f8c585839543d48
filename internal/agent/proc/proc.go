// Package proc reads what Linux says about its processes.
package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// Process is a live process.
type Process struct {
	Parent, Group, Session int
	// Start tells the process from a later one with the same id.
	Start string
}

// Find returns the process with an id, unless it has ended.
func Find(pid int) (process Process, alive bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, group, session, startTime = 0, 1, 2, 3, 19
	if len(afterName) <= startTime || afterName[state] == "Z" {
		return Process{}, false
	}
	number := func(field int) int {
		value, _ := strconv.Atoi(afterName[field]) // the kernel wrote it
		return value
	}
	return Process{Parent: number(parent), Group: number(group), Session: number(session), Start: afterName[startTime]}, true
}

// All returns the live processes by id, or none if /proc is not mounted.
func All() map[int]Process {
	processes := map[int]Process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if process, alive := Find(pid); alive {
				processes[pid] = process
			}
		}
	}
	return processes
}
