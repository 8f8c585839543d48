package fleet

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
)

// Standing is what the latest refresh found on one server.
type Standing struct {
	Status    string
	Remaining Remaining
	Drifted   bool
}

// Forecast is what a plan expects of the apply on one server.
type Forecast struct {
	deployment.Forecast
	Target
	// OldLabel is the server's label in state. It is empty for a server that is new to the group.
	OldLabel string
}

// Foresee returns a forecast for each of the group's targets. previous is the group in state, and standings are by its labels.
// unknown says what the plan does not know yet of a target's arguments.
func (g Group) Foresee(previous Group, standings map[string]Standing, unknown func(label string) deployment.Unknown) []Forecast {
	before := byServer(previous.Targets)
	var forecasts []Forecast
	for _, target := range g.Targets {
		var has deployment.Refreshed
		old, wasTarget := before[target.ServerID]
		if wasTarget {
			standing := standings[old.Label]
			has.Arguments = previous.SpecFor(old).Arguments
			has.Status, has.Drifted = standing.Status, standing.Drifted
			has.Behind = standing.Remaining != ""
			if standing.Remaining == RemainingDrifted {
				has.Due = deployment.DueDrifted
			}
		}
		wants := deployment.Desired{Arguments: g.SpecFor(target).Arguments, Unknown: unknown(target.Label)}
		forecasts = append(forecasts, Forecast{Forecast: deployment.Foresee(has, wants, g.Spec.Wait), Target: target, OldLabel: old.Label})
	}
	return forecasts
}

// CheckServers refuses, at plan time, a server that cannot do what the group needs of it. It passes over ids that are
// not known yet, and servers that do not exist, as the apply may make those.
func (g Group) CheckServers(ctx context.Context, deployer *deployment.Deployer, forecasts []Forecast) error {
	stepOnEach := false
	for _, step := range g.steps() {
		if step.ServerID == "" {
			stepOnEach = true
		} else if err := checkNode(ctx, deployer, step.ServerID); err != nil {
			return fmt.Errorf("%s cannot run: %w", step.Name, err)
		}
	}
	return forEach(ctx, len(forecasts), func(ctx context.Context, i int) error {
		forecast := forecasts[i]
		if !forecast.MayRun || forecast.ServerID == "" {
			return nil
		}
		err := deployer.CheckServer(ctx, g.SpecFor(forecast.Target))
		if err == nil && stepOnEach {
			err = checkNode(ctx, deployer, forecast.ServerID)
		}
		if err != nil {
			return fmt.Errorf("on %q, %w", forecast.Label, err)
		}
		return nil
	})
}

func checkNode(ctx context.Context, deployer *deployment.Deployer, serverID string) error {
	_, err := oneoff.Find(ctx, deployer.Channels(), serverID)
	return deployer.IgnoreWithheld(ctx, channel.IgnoreGone(err))
}
