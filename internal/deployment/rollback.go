package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ErrNothingToGoBackTo is a rollback that was not tried, and so has changed nothing.
var ErrNothingToGoBackTo = errors.New("there is nothing to go back to")

// RollbackError is a rollback that failed, or could not start. The server may run neither release.
type RollbackError struct{ RunError }

func (e *RollbackError) Unwrap() error { return &e.RunError }

// RollBack takes back an UPDATE that has succeeded, as a group does when its rollout has failed elsewhere. Of the spec
// it uses the secrets, the steps and the timeout. The error is ErrNothingToGoBackTo, or else a *RollbackError.
func (d *Deployer) RollBack(ctx context.Context, ref Ref, spec Spec) (*Deployment, error) {
	began := time.Now()
	limited, cancel := spec.limit(ctx, began)
	defer cancel()
	keeper, _, err := d.openOwn(limited, ref)
	if err != nil {
		return nil, &RollbackError{RunError{"The rollback could not be started: " + err.Error()}}
	}
	defer keeper.Close()
	op := d.newOperation(keeper, goal{spec: spec, reverted: true, record: sameRecord}, began)
	op.saved = true
	err = op.converge(ctx)

	limited, cancel = op.limit(ctx)
	defer cancel()
	return op.outcome(limited, err)
}

// rollBack starts the last content that succeeded, with a whole timeout of its own.
func (o *operation) rollBack(ctx context.Context) error {
	o.latest.began = time.Now()
	ctx, cancel := o.limit(ctx)
	defer cancel()
	if !o.reverted {
		o.broken = o.latest.failure(ctx)
		if o.keeper.Stored().Result() == nil && !o.latest.seenRunning {
			return fmt.Errorf("%w, as the run never started", ErrNothingToGoBackTo)
		}
	}
	change, secrets, err := o.rollbackChange(ctx)
	if err != nil {
		return err
	}
	return o.start(ctx, wire.ActionUpdate, change, secrets)
}

// rollbackChange keeps the record's arguments, so that state has the new ones. Its digest becomes the old content's,
// so the next apply runs the new content again, or nothing if the configuration has gone back too.
func (o *operation) rollbackChange(ctx context.Context) (records.Change, map[string]any, error) {
	deployed, err := o.keeper.Deployed(ctx)
	if err != nil {
		return records.Change{}, nil, err
	}
	stored := o.keeper.Stored()
	good := deployed.LastGood
	switch {
	case good == nil:
		return records.Change{}, nil, fmt.Errorf("%w, as no other content is known to have succeeded on this machine", ErrNothingToGoBackTo)
	case good.ContentDigest == deployed.ContentDigest || stored.Record.RolledBack:
		return records.Change{}, nil, fmt.Errorf("%w, as this is the content that last succeeded", ErrNothingToGoBackTo)
	}
	given, err := o.secrets(ctx)
	if err != nil {
		return records.Change{}, nil, err
	}
	secrets, err := secretsFor(good.Origin, given)
	if err != nil {
		return records.Change{}, nil, err
	}
	content := softwareconfig.Restore(good.Config)
	record := stored.Record
	record.RolledBack = true
	record.Before = stored.History()
	record.Sensitive = content.SensitiveOutputs
	record.Digest = good.Digest
	if good.SecretsVersion != record.SecretsVersion { // no configuration is quite what the machine will have
		record.Digest = ""
	}
	owner := cmp.Or(filestore.Owner(good.FilesOwner), ownFiles(stored))
	return records.Change{Record: record, Values: stored.Values(), Content: content, FilesOwner: owner}, secrets, nil
}

// secretsFor returns the present values of the secrets that older content had.
func secretsFor(origin channel.Origin, given map[string]any) (map[string]any, error) {
	if origin.UnnamedSecrets && len(given) == 0 {
		return nil, errors.New("the content that last succeeded needs secret inputs, which are no longer given")
	}
	if origin.UnnamedSecrets {
		return given, nil
	}
	secrets := map[string]any{}
	for _, name := range origin.Secrets {
		if given[name] == nil {
			return nil, fmt.Errorf("the content that last succeeded needs the secret input %q, which is no longer given", name)
		}
		secrets[name] = given[name]
	}
	return secrets, nil
}

// withRollback returns the error that says what broke, and what the server runs now. err is how the operation ended.
func (o *operation) withRollback(err error) error {
	stored := o.keeper.Stored()
	if o.broken != nil || o.reverted {
		return explainRollback(o.broken, err, stored.Record.RolledBack && stored.Row.Status == heat.DeploymentComplete)
	}
	createFailed := stored.Row.Action == wire.ActionCreate && stored.Row.Status == heat.DeploymentFailed
	if o.spec.RollBack && o.followed && createFailed && err != nil {
		return fmt.Errorf("%w\n\nNothing was rolled back, as a failed CREATE has nothing to go back to", err)
	}
	return err
}

// explainRollback takes the failure that a rollback follows, if any, and the rollback's own. A step may fail after it has succeeded.
func explainRollback(broken, err error, succeeded bool) error {
	var before string
	if broken != nil {
		before = broken.Error() + "\n\n"
	}
	const restored = "It was rolled back, and the server runs the content that last succeeded there."
	if err == nil && !succeeded {
		err = errors.New("another run took its place")
	}
	switch {
	case broken == nil && (err == nil || errors.Is(err, ErrNothingToGoBackTo) || errors.Is(err, run.ErrStoppedWaiting)):
		return err
	case err == nil:
		return &RunError{before + restored}
	case errors.Is(err, ErrNothingToGoBackTo):
		return &RunError{fmt.Sprintf("%sIt was not rolled back: %v.", before, err)}
	case errors.Is(err, run.ErrStoppedWaiting):
		return &RunError{before + "Its rollback has started, and goes on."}
	case succeeded:
		return &RollbackError{RunError{fmt.Sprintf("%s%s But then: %v", before, restored, err)}}
	}
	return &RollbackError{RunError{fmt.Sprintf("%sThe rollback did not succeed, so the server may not be fit to use.\n\n%v", before, err)}}
}
