package acctest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// Machine is a booted lab machine, with real systemd and cloud-init.
type Machine struct {
	t    testing.TB
	Name string
	// tool is the lab's script for this kind of machine.
	tool string
}

// Boot boots a Debian 12 machine that reaches the lab's Keystone, Heat and object stores and any further ports, and waits for cloud-init.
func Boot(t testing.TB, userData []byte, ports ...int) *Machine {
	t.Helper()
	return boot(t, "bookworm", userData, ports)
}

// BootDebian12WithTools is Boot for a machine that has Puppet and Ansible.
func BootDebian12WithTools(t testing.TB, userData []byte) *Machine {
	t.Helper()
	return boot(t, "bookworm-tools", userData, nil)
}

// BootDebian13 is Boot for a Debian 13 machine, which has Puppet and Ansible.
func BootDebian13(t testing.TB, userData []byte, ports ...int) *Machine {
	t.Helper()
	return boot(t, "trixie", userData, ports)
}

// PowerOn boots a machine of a Debian suite, and waits only until it takes commands. Its cloud-init may hang or fail.
func PowerOn(t testing.TB, suite string, userData []byte) *Machine {
	t.Helper()
	m, args := newMachine(t, nodeTool(t), userData, servicePorts(t))
	command := exec.Command(nodeTool(t), args...)
	command.Env = append(os.Environ(), "LAB_NODE_SUITE="+suite)
	StartProcess(t, command)
	Eventually(t, "the machine has an instance id", func() bool {
		return exec.Command(nodeTool(t), "exec", m.Name, "test", "-s", "/var/lib/cloud/data/instance-id").Run() == nil
	})
	return m
}

func boot(t testing.TB, suite string, userData []byte, ports []int) *Machine {
	t.Helper()
	m, args := newMachine(t, nodeTool(t), userData, slices.Concat(ports, servicePorts(t)))
	output(t, []string{"LAB_NODE_SUITE=" + suite}, nodeTool(t), args...)
	return m
}

// servicePorts has Swift's in every region, since Heat's own signed URLs lead there.
func servicePorts(t testing.TB) []int {
	t.Helper()
	return []int{Port(t, KeystonePort), Port(t, HeatPort), Port(t, CFNPort), Port(t, SwiftPort), Port(t, RadosGWPort), Port(t, ReplicatedSwiftPort), Port(t, S3Port)}
}

// newMachine also returns the arguments that boot it.
func newMachine(t testing.TB, tool string, userData []byte, ports []int) (*Machine, []string) {
	t.Helper()
	m := &Machine{t, Name("test"), tool}
	file := filepath.Join(t.TempDir(), "user-data")
	Must(t, os.WriteFile(file, userData, 0o600))
	args := []string{"boot", m.Name, file}
	for _, port := range ports {
		args = append(args, strconv.Itoa(port))
	}
	t.Cleanup(func() {
		if t.Failed() {
			console, _ := exec.Command(tool, "console", m.Name).Output() // it may never have been made
			t.Logf("the console of %s ends with:\n%s", m.Name, console[max(0, len(console)-4096):])
		}
		m.Do("remove")
	})
	return m, args
}

// NovaMachine returns the machine behind a server of the lab's Nova, which makes and removes it.
func NovaMachine(t testing.TB, serverID string) *Machine {
	return &Machine{t, "nova-" + serverID, nodeTool(t)}
}

func nodeTool(t testing.TB) string { return filepath.Join(releasetest.Root(t), "tools", "lab", "node") }

// Do runs a command of tools/lab/node or tools/lab/vm on the machine, such as "cut", "start" or "reboot". It must succeed.
func (m *Machine) Do(verb string, args ...string) string {
	m.t.Helper()
	return output(m.t, nil, m.tool, append([]string{verb, m.Name}, args...)...)
}

// Shell runs a script as root on the machine, and returns its standard output. It must succeed.
func (m *Machine) Shell(script string) string {
	m.t.Helper()
	return m.Do("exec", "sh", "-ec", script)
}

// Console returns what `openstack console log show` would.
func (m *Machine) Console() string {
	m.t.Helper()
	return m.Do("console")
}

// WriteFile writes a file on the machine.
func (m *Machine) WriteFile(path string, content []byte) {
	m.t.Helper()
	command := exec.Command(m.tool, "exec", m.Name, "sh", "-c", `cat >"$1"`, "-", path)
	command.Stdin = bytes.NewReader(content)
	Must(m.t, command.Run())
}

// Agent is the real agent as a local process. Its directory stands for a machine's disk.
type Agent struct {
	*Process
	Dir string
}

// StartAgent starts an agent on a new disk from a node's agent_config. An empty instanceID means no cloud-init.
func StartAgent(t testing.TB, agentConfig, instanceID string) *Agent {
	t.Helper()
	a := &Agent{Dir: t.TempDir()}
	Must(t, os.WriteFile(filepath.Join(a.Dir, "config.json"), []byte(agentConfig), 0o600))
	if instanceID != "" {
		Must(t, os.WriteFile(filepath.Join(a.Dir, "instance-id"), []byte(instanceID+"\n"), 0o600))
	}
	a.start(t)
	return a
}

// AgentsOwnDir leads each Agent to its own Dir, so that many on this machine can be shipped one absolute path.
const AgentsOwnDir = "/proc/self/cwd"

// StateDir returns the agent's state directory.
func (a *Agent) StateDir() string { return filepath.Join(a.Dir, "state") }

// Restart kills the agent if it runs, and starts it again on the same disk.
func (a *Agent) Restart() {
	a.Kill()
	a.start(a.t)
}

func (a *Agent) start(t testing.TB) {
	t.Helper()
	command := exec.Command(Binary(t, "heat-agent"), "run", "--config", filepath.Join(a.Dir, "config.json"),
		"--root", a.Dir, "--state-dir", a.StateDir(), "--instance-id-file", filepath.Join(a.Dir, "instance-id"), "--reboot-command", "false")
	command.Dir, command.Env = a.Dir, baseEnv()
	a.Process = StartProcess(t, command)
}
