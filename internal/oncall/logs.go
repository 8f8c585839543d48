package oncall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var errNoRuns = errors.New("has no deployment, and nothing is running there")

// choice is a run that Logs could show.
type choice struct {
	id, name string
	running  bool
	sentAt   time.Time
	open     func(context.Context) (*run.Onlooker, error)
}

// Logs shows the latest run of the deployment that has a name or an id. With neither, it shows the run that is going
// on, or else the node's latest. A one-off can be shown too, but only until it ends.
func (v Viewer) Logs(ctx context.Context, of *node.Node, nameOrID string, screen run.Screen, follow bool) error {
	deployments, err := v.deploymentChoices(ctx, of.ID)
	if err != nil {
		return err
	}
	oneOffs, err := v.oneOffChoices(ctx, of.ID)
	if err != nil {
		return err
	}
	chosen, err := choose(append(deployments, oneOffs...), nameOrID)
	if err != nil {
		return fmt.Errorf("node %q %w", of.Name, err)
	}
	onlooker, err := chosen.open(ctx)
	if err != nil {
		return err
	}
	return onlooker.Show(ctx, screen, follow)
}

func (v Viewer) deploymentChoices(ctx context.Context, id string) ([]choice, error) {
	standings, err := v.Deployer.Survey(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	var choices []choice
	for _, standing := range standings[0] {
		open := func(ctx context.Context) (*run.Onlooker, error) { return v.Deployer.Onlooker(ctx, id, standing.ID) }
		choices = append(choices, choice{standing.ID, standing.Name, standing.Running, standing.SentAt, open})
	}
	return choices, nil
}

// oneOffChoices has those that are running. One that is not may have been left long ago by an apply that was killed.
func (v Viewer) oneOffChoices(ctx context.Context, id string) ([]choice, error) {
	oneOffs, err := v.Nodes.OneOffs(ctx, id)
	if err != nil {
		return nil, err
	}
	var choices []choice
	for _, oneOff := range oneOffs {
		if !printsLines(oneOff.Run) {
			continue
		}
		onlooker := v.onlookerOf(id, oneOff)
		progress, err := onlooker.Channel.Progress(ctx, oneOff.Mailbox)
		if err != nil {
			return nil, err
		}
		result, err := onlooker.Channel.Result(ctx, oneOff.Mailbox)
		if err != nil {
			return nil, err
		}
		if progress != nil && result == nil {
			open := func(context.Context) (*run.Onlooker, error) { return onlooker, nil }
			choices = append(choices, choice{oneOff.Run.ID, oneOff.Run.Name, true, onlooker.SentAt(), open})
		}
	}
	return choices, nil
}

// printsLines is false for what only its own sender can read.
func printsLines(oneOff wire.Config) bool {
	return oneOff.Delivery.Read == nil && oneOff.Extras().Command == wire.CommandOffer{}
}

func (v Viewer) onlookerOf(id string, oneOff node.OneOff) *run.Onlooker {
	title := fmt.Sprintf("The one-off run %q", oneOff.Run.Name)
	return &run.Onlooker{
		Run:   run.Run{Server: run.Server{Channel: v.Nodes.Channel(id), ServerID: id}, ID: oneOff.Run.ID, Mailbox: &oneOff.Mailbox},
		Title: title, Content: softwareconfig.Restore(oneOff.Run), HasSecrets: oneOff.Run.InputText(wire.InputSealed) != "",
		Reload: func(ctx context.Context) (*run.Outcome, error) {
			wanted, err := v.Nodes.OneOffs(ctx, id)
			isWanted := slices.ContainsFunc(wanted, func(other node.OneOff) bool { return other.Run.ID == oneOff.Run.ID })
			if isWanted || err != nil {
				return nil, err
			}
			return nil, fmt.Errorf("the one-off run %q has ended, and only whoever started it has its last lines. `heatctl history` says how it ended", oneOff.Run.Name)
		},
	}
}

// choose returns the run that is going on, or else the latest. Its error follows the node's name.
func choose(all []choice, nameOrID string) (choice, error) {
	var names []string
	var matches []choice
	for _, one := range all {
		names = append(names, one.name)
		if nameOrID == "" || nameOrID == one.name || nameOrID == one.id {
			matches = append(matches, one)
		}
	}
	switch {
	case len(all) == 0:
		return choice{}, errNoRuns
	case len(matches) == 0:
		return choice{}, fmt.Errorf("has no deployment %q; %s", nameOrID, suggest.Hint(nameOrID, names))
	}
	return slices.MaxFunc(matches, func(a, b choice) int {
		switch {
		case a.running == b.running:
			return a.sentAt.Compare(b.sentAt)
		case a.running:
			return 1
		}
		return -1
	}), nil
}
