package firstboot

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	statusFile, resultFile = runDir + "status.json", runDir + "result.json"

	bootLine    = "Cloud-init v. 22.4.2 running 'init-local' at Tue, 29 Dec 2026 10:00:00 +0000. Up 1.00 seconds.\n"
	warningLine = "2026-12-29 10:00:05,091 - util.py[WARNING]: "
	failedLine  = warningLine + "Running module scripts-user (<module 'cloudinit.config.cc_scripts_user'>) failed\n"
	scriptError = `('scripts-user', RuntimeError('Runparts: 1 failures (part-003) in 1 attempted commands'))`
)

type files map[string]string

// disk has files that were all written at 10:00:05.
func (f files) disk() fstest.MapFS {
	disk := fstest.MapFS{}
	for name, text := range f {
		disk[name] = &fstest.MapFile{Data: []byte(text), ModTime: time.Date(2026, 12, 29, 10, 0, 5, 5e8, time.UTC)}
	}
	return disk
}

func ended(finalStage, log string) files {
	return files{resultFile: "{}", statusFile: `{"v1":{"datasource":"x","stage":null,"modules-final":` + finalStage + "}}", logPath: log}
}

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

func failedWith(errs ...string) string { return fmt.Sprintf(`{"errors":%s}`, wire.Encode(errs)) }

func never() bool { return false }

func TestCloudInitsResult(t *testing.T) {
	const semaphore = instanceDir + "sem/config_scripts_user"
	result := func(status wire.CloudInitStatus, output string, errs ...string) wire.CloudInit {
		return wire.CloudInit{Status: status, Errors: errs, Output: output}
	}
	done := result(wire.CloudInitDone, "")
	for name, c := range map[string]struct {
		files
		want wire.CloudInit
	}{
		"not installed": {files{}, result(wire.CloudInitAbsent, "")},
		"not started":   {files{runDir + "enabled": ""}, result(wire.CloudInitRunning, "")},
		"running":       {files{statusFile: "{}"}, result(wire.CloudInitRunning, "")},
		"done":          {ended("{}", bootLine+warningLine+"Ignoring config 'ssh_pwauth: None'\n"+warningLine+"Invalid cloud-config provided: "), done},
		"damaged":       {ended("{", ""), result(wire.CloudInitError, "", "/run/cloud-init/status.json cannot be read")},
		"degraded": {
			ended(`{"recoverable_errors":{"WARNING":["bad YAML\n  quoted","bad YAML"],"DEPRECATED":["old key"]}}`, ""),
			result(wire.CloudInitDegraded, "", "old key", "bad YAML"),
		},
		"degraded on 22.4": {ended("{}", warningLine+"earlier\n"+bootLine+warningLine+"bad YAML\n"), result(wire.CloudInitDegraded, "", "bad YAML")},
		"failed": {
			ended(failedWith(scriptError), "earlier\n"+bootLine+"no disk\nno newline"+failedLine+"fingerprints\n"),
			result(wire.CloudInitError, "no disk\nno newline", "scripts-user: Runparts: 1 failures (part-003) in 1 attempted commands"),
		},
		"a command failed": {
			ended(failedWith(`('bootcmd', ProcessExecutionError("Oops.\nCommand: ['sh']\nExit code: 3\nReason: -\nStdout: -\nStderr: -"))`, "no datasource"), ""),
			result(wire.CloudInitError, "", "bootcmd: Oops. Command: ['sh'] Exit code: 3", "no datasource"),
		},
		"failed before a reboot": {
			ended("{}", bootLine+"no disk\n"+failedLine+bootLine).with(semaphore, ""),
			result(wire.CloudInitError, "no disk", "scripts-user: failed before the machine rebooted, and does not run again"),
		},
		"failed when the image was made": {ended("{}", strings.Replace(failedLine, "10:00", "09:00", 1)+bootLine).with(semaphore, ""), done},
		"failed, but runs at each boot":  {ended("{}", failedLine+bootLine), done},
	} {
		if got := CloudInit(c.disk(), never); !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%s: got %q, want %q", name, *got, c.want)
		}
	}
	if got := CloudInit(files{statusFile: "{}"}.disk(), func() bool { return true }); got.Status != wire.CloudInitError {
		t.Errorf("a cloud-init that was killed is %q", *got)
	}
}

func TestSecretsStayOnTheMachine(t *testing.T) {
	const userData = `#cloud-config
password: "plum pudding"
chpasswd:
  list: |
    root:plumtart
runcmd:
  - mysql -u root -pplum
  - echo admin:plumcake | chpasswd
  - join --token plumjam
  - export ID=plum0123456789
  - /opt/shop/install.sh
`
	for printed, want := range map[string]string{
		"bad login plum pudding, plumtart, plumcake, plumjam, plum0123456789": "bad login ***, ***, ***, ***, ***",
		"+ mysql -u root -pplum":                              "+ ***",
		"GET 'https://swift/v1/a?temp_url_sig=plum&x=1': 401": "GET 'https://swift/v1/a?***': 401",
		"proxy http://me:plum@proxy:3128 refused":             "proxy http://***@proxy:3128 refused",
		`{"api_key": "plum pie"} DB_PASSWORD=plum`:            `{"api_key": ***} DB_PASSWORD=***`,
		"Authorization: Bearer plum":                          "Authorization: Bearer ***",
		"/opt/shop/install.sh: not found":                     "/opt/shop/install.sh: not found",
	} {
		got := CloudInit(ended(failedWith(printed), printed+"\n"+failedLine).with(instanceDir+"user-data.txt.i", userData).disk(), never)
		if got.Output != want || got.Errors[0] != want {
			t.Errorf("got %q, want %q", *got, want)
		}
	}
	quoting := ended(failedWith(`('runcmd', TypeError("Failed to shellify ['plum', {}] into file"))`), "  in \"<unicode string>\", line 3, column 1:\n    ... plum\n"+failedLine)
	if got := fmt.Sprint(*CloudInit(quoting.disk(), never)); strings.Contains(got, "plum") || !strings.Contains(got, "runcmd: Failed to shellify") {
		t.Errorf("got %s", got)
	}
}

func TestTheLargestStatusIsWithinItsLimit(t *testing.T) {
	long := strings.Repeat("\"\x01", 9000)
	var errs []string
	for i := range 50 {
		errs = append(errs, fmt.Sprint(i, long))
	}
	machine := ended(failedWith(errs...), strings.Repeat(long+"\n", 100)+failedLine)
	for i := range 50 {
		machine[fmt.Sprintf("etc/ssh/ssh_host_%d_key.pub", i)] = "ssh-rsa " + strings.Repeat("A", maxHostKeyBytes-8)
	}
	disk := machine.disk()
	status := wire.Status{CloudInit: CloudInit(disk, never), SSHHostKeys: HostKeys(disk), Skipped: slices.Repeat([]string{strings.Repeat("x", 36)}, 500)}
	const otherFields = 8 << 10
	if size := len(wire.Encode(status)); size > wire.MaxStatusBytes-otherFields || status.CloudInit.Output == "" || status.SSHHostKeys == nil {
		t.Errorf("the status has %d bytes", size)
	}
}

func TestOnlyPublicHostKeysAreRead(t *testing.T) {
	got := HostKeys(files{
		"etc/ssh/ssh_host_ed25519_key.pub": "ssh-ed25519 AAAAC3Nz root@web\n",
		"etc/ssh/ssh_host_ecdsa_key.pub":   "ecdsa-sha2-nistp256 AAAAE2Vj=\n",
		"etc/ssh/ssh_host_rsa_key.pub":     "-----BEGIN OPENSSH PRIVATE KEY-----\n",
		"etc/ssh/ssh_host_rsa_key":         "ssh-rsa AAAAB3Nz\n",
	}.disk())
	if want := []string{"ecdsa-sha2-nistp256 AAAAE2Vj=", "ssh-ed25519 AAAAC3Nz"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
