// Package hooktest runs hooks in tests, and keeps the host's Puppet and Ansible from touching the host or the network.
package hooktest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// On a virtual machine these facts call the cloud's metadata service. Ansible runs Facter too, when it gathers facts.
const blockCloudFacts = `require 'facter'
Facter::Options[:blocked_facts] = %w[ec2_metadata ec2_userdata az_metadata gce cloud]
`

// wrapper runs a program in a network namespace that has no way out.
const wrapper = `#!/bin/sh
export HOME='%[1]s/home' RUBYOPT='-r%[1]s/block.rb'
export ANSIBLE_REMOTE_TEMP="${ANSIBLE_REMOTE_TEMP:-$HOME/remote}"
exec '%[2]s' --net %[3]s '%[4]s' "$@" %[5]s
`

// Sandbox is a directory that stands in for a node's Puppet and Ansible directories.
type Sandbox struct {
	// Dir holds conf, code, var and home.
	Dir string
	// Path is the PATH on which puppet and ansible-playbook keep to the sandbox.
	Path string
}

// New returns an empty sandbox, or fails the test if a program is missing.
func New(t testing.TB) Sandbox {
	t.Helper()
	dir := t.TempDir()
	find := func(program, debianPackage string) string {
		path, err := exec.LookPath(program)
		if err != nil {
			t.Fatalf("this test needs %s, from the Debian package %s: %v", program, debianPackage, err)
		}
		return path
	}
	unshare, asUser := find("unshare", "util-linux"), ""
	if os.Getuid() != 0 {
		asUser = "--map-current-user"
	}
	var puppetDirs string
	for _, name := range []string{"conf", "code", "var", "public", "log", "run", "ssl"} {
		puppetDirs += fmt.Sprintf(" '--%sdir=%s'", name, filepath.Join(dir, name))
	}
	err := os.WriteFile(filepath.Join(dir, "block.rb"), []byte(blockCloudFacts), 0o600)
	for _, name := range []string{"bin", "conf", "code", "home"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	for _, tool := range []struct{ program, debianPackage, args string }{
		{"puppet", "puppet-agent", puppetDirs}, {"ansible-playbook", "ansible-core", ""},
	} {
		script := fmt.Appendf(nil, wrapper, dir, unshare, asUser, find(tool.program, tool.debianPackage), tool.args)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "bin", tool.program), script, 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	return Sandbox{Dir: dir, Path: filepath.Join(dir, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")}
}

// UseSandbox gives the test's own process a sandbox and no locale, as a service has. It returns the sandbox's Dir.
func UseSandbox(t *testing.T) string {
	sandbox := New(t)
	t.Setenv("PATH", sandbox.Path)
	for _, name := range []string{"LANG", "LC_ALL", "LC_CTYPE"} {
		t.Setenv(name, "")
	}
	return sandbox.Dir
}
