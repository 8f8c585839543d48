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
	if !s.Channel.Abilities().Reports {
		return fmt.Errorf("%s cannot be sent a run that needs %s, as a server in a Heat stack does not say what its agent can do. "+
			"Give the machine a heat_node, whose agent upgrade_agent = true keeps current", s.Name(ctx), listFeatures(needs))
	}
	status, err := s.Channel.RecentStatus(ctx)
	if err == nil && len(s.lacks(status, needs)) == 0 {
		return nil
	}
	// The machine may have been upgraded or rebuilt since that status was read.
	wanted, err := s.Channel.WantedAgent(ctx)
	if err != nil {
		return err
	}
	err = openstack.Wait(ctx, func(ctx context.Context) (bool, error) { return s.hasFeatures(ctx, needs, wanted) })
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		return fmt.Errorf("timed out waiting for %s to upgrade its agent, which lacks %s. %s", s.Name(ctx), listFeatures(needs), s.WhySilent(ctx))
	}
	return err
}

// hasFeatures returns false and no error for an agent that has yet to replace itself with the wanted one.
func (s Server) hasFeatures(ctx context.Context, needs []wire.Feature, wanted string) (bool, error) {
	status, err := s.Channel.Status(ctx)
	if err != nil {
		return false, err
	}
	lacking := s.lacks(status, needs)
	switch {
	case len(lacking) == 0:
		return true, nil
	case wanted != "" && status.FailedUpgrade == wanted:
		return false, fmt.Errorf("the agent of %s lacks %s, and its upgrade failed: %s", s.Name(ctx), listFeatures(lacking), terminal.Printable(status.UpgradeError))
	case wanted != "" && status.AgentSHA256 != wanted:
		return false, nil
	}
	return false, fmt.Errorf("the agent of %s has version %q, which lacks %s, so nothing was sent to it. %s", s.Name(ctx), status.AgentVersion, listFeatures(lacking), upgradeAdvice)
}

// lacks returns the needs that the server's own agent is known not to meet.
func (s Server) lacks(status *channel.Status, needs []wire.Feature) (lacking []wire.Feature) {
	if status == nil || status.AgentVersion == "" || !s.Sent(status) {
		return nil
	}
	for _, need := range needs {
		if !hasFeature(status, need) {
			lacking = append(lacking, need)
		}
	}
	return lacking
}

// No status names these. Every agent from 0.3 on has them, and those are the agents that name any feature at all.
const (
	// An older agent puts *** for any part of a secret input in an output.
	exactOutputs wire.Feature = "exact outputs beside secret inputs"
	// An older agent runs UPDATE on a machine that was rebuilt, and so has not had CREATE.
	rebuildCheck wire.Feature = "the check that an UPDATE meets the disk that had CREATE"
)

func hasFeature(status *channel.Status, feature wire.Feature) bool {
	if feature == exactOutputs || feature == rebuildCheck {
		return len(status.Features) > 0
	}
	return slices.Contains(status.Features, feature)
}

// needs returns what the server's agent must be able to do for a request.
func (s Server) needs(request Request, hasSecrets bool) []wire.Feature {
	config := request.Content.Config
	config.Delivery = request.Delivery
	needs := wire.Needs(config)
	if !s.Channel.Abilities().Reports {
		return needs
	}
	// Any program that the script starts may write an output, so its text does not show which there are.
	if config.Extras().AnyOutputs && !slices.Contains(needs, wire.FeatureAnyOutputs) {
		needs = append(needs, wire.FeatureAnyOutputs)
	}
	if hasSecrets {
		needs = append(needs, exactOutputs)
	}
	if request.DeleteSecrets != nil {
		needs = append(needs, wire.FeatureDeleteSecrets)
	}
	if request.InstallID != "" {
		needs = append(needs, rebuildCheck)
	}
	return needs
}

func listFeatures(features []wire.Feature) string {
	var names []string
	for _, feature := range features {
		names = append(names, string(feature))
	}
	return strings.Join(names, ", ")
}
