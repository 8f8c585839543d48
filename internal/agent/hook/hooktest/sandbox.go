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

// wrapper runs a program in a network namespace that has no way out. A job with run_as keeps that user's home.
const wrapper = `#!/bin/sh
export RUBYOPT='-r%[1]s/block.rb'
if [ -O '%[1]s' ]; then
  export HOME='%[1]s/home' ANSIBLE_REMOTE_TEMP="${ANSIBLE_REMOTE_TEMP:-%[1]s/home/remote}"
fi
[ "$(id -u)" = 0 ] || as_user=--map-current-user
exec '%[2]s' --net $as_user '%[3]s' "$@" %[4]s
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
	unshare := find("unshare", "util-linux")
	var puppetDirs string
	for _, name := range []string{"conf", "code", "var", "public", "log", "run", "ssl"} {
		puppetDirs += fmt.Sprintf(" '--%sdir=%s'", name, filepath.Join(dir, name))
	}
	err := os.WriteFile(filepath.Join(dir, "block.rb"), []byte(blockCloudFacts), 0o644)
	for _, name := range []string{"bin", "conf", "code", "home"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	for _, tool := range []struct{ program, debianPackage, args string }{
		{"puppet", "puppet-agent", puppetDirs}, {"ansible-playbook", "ansible-core", ""},
	} {
		script := fmt.Appendf(nil, wrapper, dir, unshare, find(tool.program, tool.debianPackage), tool.args)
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
