//go:build linux

package selinux

import (
	"slices"
	"testing"
)

func TestOnlyAContextInWhichTheServiceCanStartIsChosen(t *testing.T) {
	const own, systemd, shell = "system_u:system_r:initrc_t:s0-s0:c0.c1023", "system_u:system_r:init_t:s0", "system_u:object_r:shell_exec_t:s0"
	const enterService, startService = "init_t unconfined_service_t transition", "unconfined_service_t shell_exec_t entrypoint"
	const enterUser, startUser = "init_t unconfined_t transition", "unconfined_t shell_exec_t entrypoint"
	for name, test := range map[string]struct {
		rules []string
		want  securityContext
	}{
		"both":           {[]string{enterService, startService, enterUser, startUser}, "system_u:system_r:unconfined_service_t:s0-s0:c0.c1023"},
		"only the users": {[]string{enterUser, startUser}, "system_u:system_r:unconfined_t:s0-s0:c0.c1023"},
		"half of each":   {[]string{enterService, startUser}, ""},
	} {
		got, err := chooseContext(own, systemd, shell, func(asked access) (bool, error) {
			return slices.Contains(test.rules, asked.source.domain()+" "+asked.target.domain()+" "+asked.permission), nil
		})
		if got != test.want || (err == nil) != (test.want != "") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestTheServiceIsFoundInEitherKindOfCgroups(t *testing.T) {
	for cgroups, want := range map[string]string{
		"0::/system.slice/heat-agent.service\n":                                                "heat-agent.service",
		"4:memory:/system.slice/other.service\n1:name=systemd:/system.slice/agent@a.service\n": "agent@a.service",
		"0::/user.slice/user-0.slice/session-1.scope\n":                                        "",
	} {
		if got, _ := serviceName(cgroups); got != want {
			t.Errorf("%q gives %q", cgroups, got)
		}
	}
}

func TestTheAgentExitsOnlyIfSystemdStartsItAgain(t *testing.T) {
	const start = "ExecStart={ path=/bin/sh ; argv[]=/bin/sh /etc/heat-agent/start ; ignore_errors=no }\n"
	for properties, want := range map[string]string{
		"Restart=always\nMainPID=7\n" + start:     "/bin/sh",
		"Restart=always\nMainPID=70\n" + start:    "",
		"Restart=on-failure\nMainPID=7\n" + start: "",
	} {
		got, err := parseService("a.service", properties, 7)
		if got.program != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %+v, %v", properties, got, err)
		}
	}
}
