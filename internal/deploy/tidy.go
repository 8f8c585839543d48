package deploy

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const tidyTime = 20 * time.Second

// leftovers returns a function that removes the deployment's present config and run objects, once nothing refers to
// them. It also covers the config before that, in case an apply was killed before it got this far.
func (d *Deployer) leftovers(t *tracked) func(context.Context) error {
	was, serverID, channel, answered := t.record, t.row.ServerID, t.channel, t.result() != nil
	return func(ctx context.Context) error {
		var problems []error
		for _, id := range []string{was.ConfigID, was.ReplacedID} {
			if id != "" {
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
func (d *Deployer) tidy(ctx context.Context, t *tracked) {
	remove := d.leftovers(t)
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
func (d *Deployer) sweep(ctx context.Context, serverID, name string) error {
	if _, done := d.swept.LoadOrStore(serverID+"/"+name, true); done || d.owner == "" {
		return nil
	}
	unused, err := d.strays.Get(ctx, "", func() ([]heat.ConfigSummary, error) { return d.heat.UnusedConfigs(ctx) })
	if err != nil {
		return err
	}
	for _, summary := range unused {
		if summary.Name != name {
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
