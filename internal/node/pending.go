package node

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// entryReads is how many of a node's entries are read at a time.
const entryReads = 8

// PendingRuns returns a node's runs in Heat's order. Heat only says which deployments are in progress. What they run
// comes from the node's container, so those that it does not know are undeliverable.
func (n *Nodes) PendingRuns(ctx context.Context, id string) (runs []wire.Config, undeliverable []heat.Deployment, err error) {
	rows, err := n.heat.ListDeployments(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return n.runsOf(ctx, rows)
}

func (n *Nodes) runsOf(ctx context.Context, rows []heat.Deployment) (runs []wire.Config, undeliverable []heat.Deployment, err error) {
	found := make([]archivedRun, len(rows))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(entryReads)
	for i, row := range rows {
		if row.Status == heat.DeploymentInProgress {
			reads.Go(func() (err error) {
				found[i], err = n.runOf(ctx, row)
				return err
			})
		}
	}
	if err := reads.Wait(); err != nil {
		return nil, nil, err
	}
	runs = []wire.Config{} // a document has no null
	for i, row := range rows {
		if found[i].pending != nil {
			runs = append(runs, *found[i].pending)
		} else if row.Status == heat.DeploymentInProgress && !found[i].known {
			undeliverable = append(undeliverable, row)
		}
	}
	sortRuns(runs)
	return runs, undeliverable, nil
}

// archivedRun is what a node's container holds for the config that a deployment has in Heat.
type archivedRun struct {
	// known is set if it holds that config at all. pending is nil once the run has ended.
	known   bool
	pending *wire.Config
}

func (n *Nodes) runOf(ctx context.Context, row heat.Deployment) (archivedRun, error) {
	entry, err := n.readEntry(ctx, row)
	switch {
	case err != nil:
		return archivedRun{}, err
	case entry == nil:
		return n.runInDocument(ctx, row)
	case entry.ConfigID != row.ConfigID:
		return archivedRun{}, nil
	case entry.Pending:
		return archivedRun{known: true, pending: entry.Config}, nil
	}
	return archivedRun{known: true}, nil
}

// runInDocument finds a run from before the container held deployments. The document has it under its config's id,
// and only someone who can write the container can have put it there.
func (n *Nodes) runInDocument(ctx context.Context, row heat.Deployment) (archivedRun, error) {
	name, err := n.ownContainer(ctx, row.ServerID)
	if err != nil {
		return archivedRun{}, channel.IgnoreGone(err)
	}
	document, _, err := readDocument(ctx, n.store, name)
	i := slices.IndexFunc(document.Deployments, func(run wire.Config) bool { return run.ID == row.ConfigID })
	if i < 0 {
		return archivedRun{}, err
	}
	return archivedRun{known: true, pending: &document.Deployments[i]}, nil
}
