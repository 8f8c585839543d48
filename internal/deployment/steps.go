package deployment

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// StepFunc does a group's step for a run of the action, whose plain inputs it is given. It has to limit its own time.
type StepFunc func(ctx context.Context, action, label string, inputs []wire.Input) error

// Steps go around each run of a group's member. Either may be nil.
type Steps struct {
	// Before leaves the server untouched if it fails. After follows a success, even if that takes a later apply.
	Before, After StepFunc
	// Label is what Before is given. After runs for each label that Before has had since After last succeeded.
	Label string
}

func (s Steps) exist() bool { return s.Before != nil || s.After != nil }

// stepBefore stores the debt first, so that whatever happens next, some apply does the step after.
func (o *operation) stepBefore(ctx context.Context, action string, has Observed) error {
	if err := o.noteDebt(ctx, action, has); err != nil {
		return err
	}
	o.drained = true
	if o.spec.Steps.Before == nil {
		return nil
	}
	return o.doStep(ctx, o.spec.Steps.Before, action, o.spec.Steps.Label, o.reverted)
}

// doStep gives a step the goal's inputs or, around a rollback, those of what the server has now.
func (o *operation) doStep(ctx context.Context, step StepFunc, action, label string, rollingBack bool) error {
	inputs := o.content.Inputs
	if rollingBack {
		limited, cancel := o.limit(ctx)
		defer cancel()
		deployed, err := o.keeper.Deployed(limited)
		if err != nil {
			return err
		}
		inputs = deployed.Content.Inputs
	}
	return o.untimed(func() error { return step(ctx, action, label, inputs) })
}

// Channels is for a group, which runs its steps itself.
func (d *Deployer) Channels() *channel.Channels { return d.project.Channels }

func (o *operation) noteDebt(ctx context.Context, action string, has Observed) error {
	ctx, cancel := o.limit(ctx)
	defer cancel()
	if err := o.checkRun(ctx, action, has); err != nil { // a run that cannot start is no reason to drain a server
		return err
	}
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	if o.keeper.Stored().Exists() {
		return o.keeper.AddDebt(ctx, o.spec.Steps.Label)
	}
	change := o.change()
	change.Record = change.Record.WithDebt(o.spec.Steps.Label)
	if err := o.keeper.Reserve(ctx, change); err != nil {
		return err
	}
	o.saved = true
	return nil
}

// checkRun refuses what the next run would be refused for, as far as that can be known.
func (o *operation) checkRun(ctx context.Context, action string, has Observed) (err error) {
	var change records.Change
	var secrets map[string]any
	if o.reverted {
		change, secrets, err = o.rollbackChange(ctx)
	} else {
		change, secrets, err = o.runChange(ctx, action, has)
	}
	if err != nil {
		return err
	}
	return o.checkStart(ctx, action, change, secrets)
}

// stepAfter settles the debt. With no step left in the configuration, it only forgets it.
func (o *operation) stepAfter(ctx context.Context) error {
	limited, cancel := o.limit(ctx)
	defer cancel()
	if err := o.saveArguments(limited); err != nil {
		return err
	}
	if err := o.payEachLabel(ctx); err != nil {
		return err
	}
	limited, cancel = o.limit(ctx)
	defer cancel()
	limited, cancel = openstack.Overtime(limited)
	defer cancel()
	if err := o.keeper.ClearDebt(limited); err != nil {
		return fmt.Errorf("recording that after_each has run: %w", err)
	}
	return nil
}

func (o *operation) payEachLabel(ctx context.Context) error {
	if o.spec.Steps.After == nil {
		return nil
	}
	stored := o.keeper.Stored()
	for _, label := range stored.Record.OwedLabels() {
		err := o.doStep(ctx, o.spec.Steps.After, stored.Row.Action, label, stored.Record.RolledBack)
		if err != nil && label != o.spec.Steps.Label {
			return fmt.Errorf("%w\n\nThe step is owed under the label %q, which the server had when before_each ran", err, label)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
