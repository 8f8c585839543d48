package acctest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// playTime bounds a playbook, which copies files one by one.
const playTime = 30 * time.Minute

// SSHServer is an OpenSSH server on loopback, for the baselines of benchmarks. It lets in only the current user,
// and only with the key in KeyFile.
type SSHServer struct {
	Port          int
	User, KeyFile string

	t   testing.TB
	dir string
}

// StartSSHServer runs one until the test ends. It reads nothing of the system's own SSH settings. Logins get an empty
// home, since a slow .bashrc would count against SSH.
func StartSSHServer(t testing.TB) *SSHServer {
	t.Helper()
	me, err := user.Current()
	Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	dir := t.TempDir()
	s := &SSHServer{Port: listener.Addr().(*net.TCPAddr).Port, User: me.Username, KeyFile: filepath.Join(dir, "key"), t: t, dir: dir}
	Must(t, listener.Close())
	for _, key := range []string{"key", "host_key"} {
		output(t, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key))
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host_key.pub"))
	Must(t, err)
	s.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", s.Port, hostKey))
	config := s.write("sshd_config", fmt.Sprintf(`ListenAddress 127.0.0.1:%d
HostKey "%[2]s/host_key"
AuthorizedKeysFile "%[2]s/key.pub"
AllowUsers %[3]s
AuthenticationMethods publickey
DisableForwarding yes
PidFile none
SetEnv "HOME=%[2]s"
StrictModes no
UsePAM no
MaxStartups 1000
Subsystem sftp internal-sftp
`, s.Port, dir, s.User))
	if os.Getuid() == 0 {
		Must(t, os.MkdirAll("/run/sshd", 0o755)) // a server that root starts confines its children there
	}
	server := StartProcess(t, exec.Command("/usr/sbin/sshd", "-D", "-e", "-f", config))
	Eventually(t, "sshd listens", func() bool { return server.Exited() || strings.Contains(server.Output(), "listening") })
	if server.Exited() {
		t.Fatalf("sshd did not start: %s", server.Output())
	}
	return s
}

func (s *SSHServer) write(name, content string) (path string) {
	path = filepath.Join(s.dir, name)
	Must(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Options are the arguments with which ssh and scp reach the server as 127.0.0.1.
func (s *SSHServer) Options() []string {
	return []string{
		"-F", "/dev/null", "-i", s.KeyFile, "-o", fmt.Sprint("Port=", s.Port), "-o", "User=" + s.User, "-o", "BatchMode=yes",
		"-o", "IdentitiesOnly=yes", "-o", "UserKnownHostsFile=" + filepath.Join(s.dir, "known_hosts"),
	}
}

// Connection is the block with which Terraform's provisioners reach the server.
func (s *SSHServer) Connection() string {
	return fmt.Sprintf(`
  connection {
    host        = "127.0.0.1"
    port        = %d
    user        = %q
    private_key = file(%q)
    agent       = false
    script_path = "%s/script-%%RAND%%.sh"
  }`, s.Port, s.User, s.KeyFile, s.dir)
}

// Playbook is Play for tasks, given as a YAML list, that run on all of the hosts.
func (s *SSHServer) Playbook(hosts int, tasks string) string {
	s.t.Helper()
	return s.Play(hosts, "- hosts: hosts\n  tasks:\n    "+strings.ReplaceAll(strings.TrimSpace(tasks), "\n", "\n    ")+"\n")
}

// Play runs an Ansible playbook. Its inventory has the group "hosts", of host0 and on, and the host "balancer", which are
// all this server. It uses pipelining and 10 forks, gathers no facts, and starts with no connection open.
func (s *SSHServer) Play(hosts int, playbook string, flags ...string) string {
	s.t.Helper()
	sockets, err := os.MkdirTemp("", "ssh") // a socket's path must be short
	Must(s.t, err)
	s.t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	host := func(name string) string {
		return fmt.Sprintf("%s ansible_host=127.0.0.1 ansible_port=%d ansible_python_interpreter=/usr/bin/python3 ansible_control_path=%s/%[1]s\n", name, s.Port, sockets)
	}
	inventory := host("balancer") + "[hosts]\n"
	for i := range hosts {
		inventory += host(fmt.Sprint("host", i))
	}
	config := s.write("ansible.cfg", fmt.Sprintf(`[defaults]
forks = 10
gathering = explicit
home = %[1]s/ansible
remote_tmp = %[1]s/remote
timeout = 60
[ssh_connection]
pipelining = true
ssh_args = %[2]s -o ControlMaster=auto -o ControlPersist=3s
`, s.dir, strings.Join(s.Options(), " ")))
	args := append([]string{"-i", s.write("inventory.ini", inventory), s.write("playbook.yaml", playbook)}, flags...)
	return outputWithin(s.t, playTime, []string{"ANSIBLE_CONFIG=" + config, "LC_ALL=C.UTF-8"}, "ansible-playbook", args...)
}
