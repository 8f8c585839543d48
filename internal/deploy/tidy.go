package deploy

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const tidyTime = 20 * time.Second

// leftovers returns a function that removes the deployment's present config and run objects, once nothing refers to
// them. It also covers the config before that, in case an apply was killed before it got this far.
func (d *Deployer) leftovers(t *tracked, keptID string) func(context.Context) error {
	was, serverID, channel, answered := t.record, t.row.ServerID, t.channel, t.result() != nil
	return func(ctx context.Context) error {
		var problems []error
		for _, id := range []string{was.ConfigID, was.ReplacedID} {
			if id != "" && id != keptID {
				problems = append(problems, d.heat.DeleteDerivedConfig(ctx, id, serverID))
				d.configs.Forget(id)
			}
		}
		if was.Run != nil {
			problems = append(problems, channel.Clear(ctx, *was.Run, answered))
		}
		return errors.Join(problems...)
	}
}

// tidy removes leftovers in the background. A failure fails no run: the next run or the delete tries again.
func (d *Deployer) tidy(ctx context.Context, t *tracked, keptID string) {
	remove := d.leftovers(t, keptID)
	t.tidying.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
		defer cancel()
		logFailure(ctx, "remove what the previous run left", remove(ctx))
	})
}

func logFailure(ctx context.Context, what string, err error) {
	if err != nil {
		tflog.Warn(ctx, "Could not "+what, map[string]any{"error": err.Error()})
	}
}

// sweep removes derived configs that a killed apply stored for this deployment but never used.
// It takes two listings, so it is done only for providers with an owner, which expect to be killed.
func (d *Deployer) sweep(ctx context.Context, t *tracked, name string) error {
	serverID := t.row.ServerID
	if _, done := d.swept.LoadOrStore(serverID+"/"+name, true); done || d.owner == "" {
		return nil
	}
	unused, err := d.strays.Get(ctx, "", func() ([]heat.ConfigSummary, error) { return d.heat.UnusedConfigs(ctx) })
	if err != nil {
		return err
	}
	for _, summary := range unused {
		if summary.Name != name || summary.ID == t.record.SpareID {
			continue
		}
		config, err := d.config(ctx, summary.ID)
		if err == nil && config.InputText(wire.InputServerID) == serverID {
			err = d.heat.DeleteDerivedConfig(ctx, summary.ID, serverID)
		}
		if openstack.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// sweepRuns removes the containers that killed applies left of runs on stacks' servers. Of those that Heat never heard
// of, it takes this deployment's own at once, and the others when no apply can still be about to store their run.
func (d *Deployer) sweepRuns(ctx context.Context, t *tracked, name string) {
	if t.archive != nil {
		return
	}
	strays, err := d.strayRuns.Get(ctx, "", func() ([]string, error) { return d.findStrayRuns(ctx, t.channel) })
	for _, token := range strays {
		if d.nodes.IsRunOf(ctx, token, t.row.ServerID, name) {
			err = errors.Join(err, t.channel.Clear(ctx, node.Mailbox{Token: token}, true))
		}
	}
	logFailure(ctx, "remove the containers of earlier runs", err)
}

// findStrayRuns removes what is known to be over, and returns the rest that no deployment refers to.
func (d *Deployer) findStrayRuns(ctx context.Context, channel node.Channel) (strays []string, err error) {
	tokens, err := d.nodes.RunTokens(ctx)
	if len(tokens) == 0 {
		return nil, err
	}
	rows, err := d.heat.ListDeployments(ctx, "")
	if err != nil {
		return nil, err
	}
	recorded := map[string]bool{}
	for _, row := range rows {
		if stored, err := recordOf(row); err != nil {
			return nil, err
		} else if stored != nil && stored.Run != nil {
			recorded[stored.Run.Token] = (&tracked{row: row, record: *stored}).recorded()
		}
	}
	for _, token := range tokens {
		over, referred := recorded[token]
		if !referred {
			if over, err = d.nodes.IsAbandoned(ctx, token); !over {
				strays = append(strays, token)
			}
		}
		if over {
			err = channel.Clear(ctx, node.Mailbox{Token: token}, true)
		}
		if err != nil {
			return nil, err
		}
	}
	return strays, nil
}
