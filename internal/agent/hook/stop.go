package hook

import (
	"syscall"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/proc"
)

// termGrace is how long processes have between TERM and KILL. Tests shorten it.
var termGrace = 5 * time.Second

// killTimeout ends the wait for a process that is stuck in the kernel.
const killTimeout = 5 * time.Second

// Stop ends the session that leader started, and those of its descendants: Puppet, Ansible, sudo and timeout all
// move their children out of the process group. It returns the signal that did it.
func Stop(leader int) syscall.Signal {
	tree := processTree{sessions: map[int]bool{leader: true}, leader: leader}
	// A stopped process acts on TERM only once it continues.
	if tree.end(termGrace, syscall.SIGTERM, syscall.SIGCONT) {
		return syscall.SIGTERM
	}
	tree.end(killTimeout, syscall.SIGKILL)
	return syscall.SIGKILL
}

// processTree is a process and its descendants. It remembers their sessions, since a child cannot be traced to its
// parent once that has died.
type processTree struct {
	leader   int
	sessions map[int]bool
}

// end sends the signals once to each process group, and reports whether all were gone in time.
func (t processTree) end(timeout time.Duration, signals ...syscall.Signal) bool {
	groups := t.groups()
	for group := range groups {
		for _, signal := range signals {
			_ = syscall.Kill(-group, signal) // it may be gone already
		}
	}
	for deadline := time.Now().Add(timeout); len(groups) > 0; groups = t.groups() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}

// groups returns the tree's process groups that have a live member.
func (t processTree) groups() map[int]bool {
	processes := proc.All()
	if len(processes) == 0 && syscall.Kill(-t.leader, 0) == nil { // no /proc
		return map[int]bool{t.leader: true}
	}
	groups := map[int]bool{}
	for known := 0; known != len(t.sessions); {
		known = len(t.sessions)
		for _, p := range processes {
			// To kill(2), the groups 0 and 1 mean the caller's own and every process.
			if p.Group > 1 && (t.sessions[p.Session] || t.sessions[processes[p.Parent].Session]) {
				t.sessions[p.Session], groups[p.Group] = true, true
			}
		}
	}
	return groups
}
