//go:build linux

// Package selinux moves the agent's service to an SELinux domain in which scripts can do what root can over SSH.
//
// systemd starts a shell, and so the agent, as initrc_t. From there programs such as hostname, ip and useradd enter
// confined domains, in which they silently fail to write a run's outputs. The unit comes from user data, which never
// changes, so the agent adds to the unit itself. It does so under /run: each boot then follows the policy that it has.
package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	scriptDomain = "initrc_t"
	// dropInName sorts first, so that a context in an administrator's own drop-in wins.
	dropInName = "00-heat-agent-selinux.conf"
	// askedFile exists once systemd has read the drop-in. It keeps an agent that stays confined from restarting for ever.
	askedFile = "/run/heat-agent.selinux"
	// systemdTimeout is long, as reading all units again is slow on a small machine that is still booting.
	systemdTimeout = 2 * time.Minute
)

// unconfinedDomains are those of Fedora's policy, which RHEL shares, and of Debian's.
var unconfinedDomains = []string{"unconfined_service_t", "unconfined_t"}

// Unconfine has systemd start this service in an unconfined domain from now on. If it reports restart, the agent must
// exit for that to happen. It does nothing without SELinux, or where somebody has chosen a domain for the agent.
func Unconfine(ctx context.Context) (restart bool, err error) {
	own := contextOfProcess("self")
	if own.domain() != scriptDomain {
		return false, nil
	}
	if err := askForDomain(ctx, own); err != nil {
		return false, fmt.Errorf("the agent stays in the domain %s, from which some programs cannot write a run's outputs: %w", scriptDomain, err)
	}
	return true, nil
}

func askForDomain(ctx context.Context, own securityContext) error {
	if _, err := os.Stat(askedFile); err == nil {
		return errors.New("systemd has not started it in the domain that it asked for")
	}
	ctx, cancel := context.WithTimeout(ctx, systemdTimeout)
	defer cancel()
	unit, err := ownService(ctx)
	if err != nil {
		return err
	}
	program, err := contextOfFile(unit.program)
	if err != nil {
		return err
	}
	chosen, err := chooseContext(own, contextOfProcess("1"), program, policyAllows)
	if err != nil {
		return err
	}
	// With the dash, the service still starts if a later policy lacks the domain.
	if err := unit.addSetting(ctx, "SELinuxContext=-"+string(chosen)); err != nil {
		return err
	}
	return os.WriteFile(askedFile, nil, 0o644)
}

// chooseContext returns an unconfined context in which systemd may start the program. With any other, the service
// would not start at all.
func chooseContext(own, systemd, program securityContext, allows func(access) (bool, error)) (securityContext, error) {
	for _, domain := range unconfinedDomains {
		candidate := own.withDomain(domain)
		mayEnter, enterErr := allows(access{source: systemd, target: candidate, class: "process", permission: "transition"})
		mayStart, startErr := allows(access{source: candidate, target: program, class: "file", permission: "entrypoint"})
		if err := cmp.Or(enterErr, startErr); err != nil {
			return "", fmt.Errorf("asking the policy: %w", err)
		}
		if mayEnter && mayStart {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("the policy does not let systemd start it as %s", strings.Join(unconfinedDomains, " or "))
}
