package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const upgradeAdvice = "Set upgrade_agent = true on its heat_node, with the agent of data heat_agent"

// Require returns an error unless the server's agent can do all that a run needs, or may: a machine that has not
// reported yet is sent the run, which wire.ExtrasSuffix keeps an older agent from starting. An agent that has been told
// to upgrade is waited for.
func (s Server) Require(ctx context.Context, needs []wire.Feature) error {
	if len(needs) == 0 {
		return nil
	}
	machine, reports := s.Channel.(channel.Upgrader)
	reporter, _ := s.Channel.(channel.Reporter)
	if !reports {
		return fmt.Errorf("%s cannot be sent a run that needs %s, as a server in a Heat stack does not say what its agent can do. "+
			"Give the machine a heat_node, whose agent upgrade_agent = true keeps current", s.Name(ctx), listFeatures(needs))
	}
	wanted, err := machine.WantedAgent(ctx)
	if err != nil {
		return err
	}
	read := reporter.RecentStatus
	err = openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		status, err := read(ctx)
		if err == nil && s.lacks(status, needs) != nil {
			status, err = reporter.Status(ctx) // the machine may have been upgraded or rebuilt since
		}
		lacking := s.lacks(status, needs)
		switch read = reporter.Status; {
		case err != nil || lacking == nil:
			return true, err
		case wanted != "" && status.FailedUpgrade == wanted:
			return false, fmt.Errorf("the agent of %s lacks %s, and its upgrade failed: %s", s.Name(ctx), listFeatures(lacking), terminal.Printable(status.UpgradeError))
		case wanted != "" && status.AgentSHA256 != wanted:
			return false, nil
		}
		return false, fmt.Errorf("the agent of %s has version %q, which lacks %s, so nothing was sent to it. %s", s.Name(ctx), status.AgentVersion, listFeatures(lacking), upgradeAdvice)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return fmt.Errorf("timed out waiting for %s to upgrade its agent, which lacks %s. %s", s.Name(ctx), listFeatures(needs), s.Silence(ctx, reporter))
	}
	return err
}

// lacks returns the needs that the server's own agent is known not to meet.
func (s Server) lacks(status *channel.Status, needs []wire.Feature) (lacking []wire.Feature) {
	if status == nil || status.AgentVersion == "" || !s.Sent(status) {
		return nil
	}
	for _, need := range needs {
		if !slices.Contains(status.Features, need) {
			lacking = append(lacking, need)
		}
	}
	return lacking
}

func listFeatures(features []wire.Feature) string {
	var names []string
	for _, feature := range features {
		names = append(names, string(feature))
	}
	return strings.Join(names, ", ")
}

// AwaitAgent waits until the server's agent has reported, so that Require knows what it can do.
func (s Server) AwaitAgent(ctx context.Context) error {
	machine, reports := s.Channel.(channel.Reporter)
	if !reports {
		return nil
	}
	var boot bootWatch
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		status, err := machine.Status(ctx)
		if err != nil {
			return false, err
		}
		if boot.observe(status); boot.cannotStartAgent(s.InstanceID) {
			return false, fmt.Errorf("%s has no agent. %s", s.Name(ctx), boot.fatalError())
		}
		return status != nil && status.AgentVersion != "" && status.BootError == "" && s.Sent(status), nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return fmt.Errorf("timed out waiting for the agent of %s, so nothing was sent to it. %s", s.Name(ctx), s.Silence(ctx, machine))
	}
	return err
}
