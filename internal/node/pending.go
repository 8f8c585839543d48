package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// PendingRuns returns a node's runs in Heat's order: by name, then by age. Heat only says which deployments are in
// progress. What they run comes from the node's container, so those that it does not know are returned as omitted.
func (n *Nodes) PendingRuns(ctx context.Context, id string) (runs []wire.Config, omitted []heat.Deployment, err error) {
	rows, err := n.heat.ListDeployments(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return n.runsOf(ctx, rows)
}

func (n *Nodes) runsOf(ctx context.Context, rows []heat.Deployment) (runs []wire.Config, omitted []heat.Deployment, err error) {
	runs = []wire.Config{}
	for _, row := range rows {
		if row.Status != heat.DeploymentInProgress {
			n.pending.Forget(row.ID)
			continue
		}
		switch run, known, err := n.runOf(ctx, row); {
		case err != nil:
			return nil, nil, err
		case run != nil:
			runs = append(runs, *run)
		case !known:
			omitted = append(omitted, row)
		}
	}
	slices.SortStableFunc(runs, func(a, b wire.Config) int { return cmp.Compare(a.Name, b.Name) })
	return runs, omitted, nil
}

// pendingRun is a run that has been read, and the version of Heat's row that it was read for. It is nil once it has ended.
type pendingRun struct {
	version [sha256.Size]byte
	run     *wire.Config
}

func versionOf(row heat.Deployment) [sha256.Size]byte {
	return sha256.Sum256(jsonvalue.Canonical([]any{row.ConfigID, row.InputValues}))
}

// runOf returns the pending run that the container holds for a deployment, and whether it knows the row's config at all.
func (n *Nodes) runOf(ctx context.Context, row heat.Deployment) (run *wire.Config, known bool, err error) {
	if read, found := n.pending.Peek(row.ID); found && read.version == versionOf(row) {
		return read.run, true, nil
	}
	archived, err := n.readEntry(ctx, row)
	switch {
	case err != nil:
		return nil, false, err
	case archived == nil:
		run, err = n.listedRun(ctx, row)
		known = run != nil
	default:
		run, known = runIn(archived, row), archived.ConfigID == row.ConfigID
	}
	if run != nil {
		n.pending.Put(row.ID, pendingRun{versionOf(row), run})
	}
	return run, known, err
}

// listedRun finds a run from before the container held deployments. The document has it under its config's id, and
// only someone who can write the container can have put it there.
func (n *Nodes) listedRun(ctx context.Context, row heat.Deployment) (*wire.Config, error) {
	runs, _, err := n.readDocument(ctx, row.ServerID)
	if i := slices.IndexFunc(runs, func(run wire.Config) bool { return run.ID == row.ConfigID }); i >= 0 {
		return &runs[i], nil
	}
	return nil, err
}
