package hook

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

// termGrace is how long processes have between TERM and KILL. Tests shorten it.
var termGrace = 5 * time.Second

// killPatience ends the wait for a process that is stuck in the kernel.
const killPatience = 5 * time.Second

// Stop ends the session that leader started, and those of its descendants: Puppet, Ansible, sudo and timeout all
// move their children out of the process group. It returns the signal that did it.
func Stop(leader int) syscall.Signal {
	family := family{sessions: map[int]bool{leader: true}, leader: leader}
	// A stopped process acts on TERM only once it continues.
	if family.end(termGrace, syscall.SIGTERM, syscall.SIGCONT) {
		return syscall.SIGTERM
	}
	family.end(killPatience, syscall.SIGKILL)
	return syscall.SIGKILL
}

// family remembers sessions, since a child cannot be traced to its parent once that has died.
type family struct {
	leader   int
	sessions map[int]bool
}

// end sends the signals once to each process group, and reports whether all were gone in time.
func (f family) end(patience time.Duration, signals ...syscall.Signal) bool {
	groups := f.groups()
	for group := range groups {
		for _, signal := range signals {
			_ = syscall.Kill(-group, signal) // it may be gone already
		}
	}
	for deadline := time.Now().Add(patience); len(groups) > 0; groups = f.groups() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}

// groups returns the family's process groups that have a live member.
func (f family) groups() map[int]bool {
	processes := liveProcesses()
	if len(processes) == 0 && syscall.Kill(-f.leader, 0) == nil { // no /proc
		return map[int]bool{f.leader: true}
	}
	groups := map[int]bool{}
	for known := 0; known != len(f.sessions); {
		known = len(f.sessions)
		for _, p := range processes {
			if f.sessions[p.session] || f.sessions[processes[p.parent].session] {
				f.sessions[p.session], groups[p.group] = true, true
			}
		}
	}
	return groups
}

type process struct{ parent, group, session int }

func liveProcesses() map[int]process {
	processes := map[int]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var p process
		if _, err := fmt.Sscan(string(afterName), &state, &p.parent, &p.group, &p.session); err == nil && state != "Z" && p.group > 1 {
			processes[pid] = p
		}
	}
	return processes
}
