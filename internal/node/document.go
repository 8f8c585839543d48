package node

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// publishRounds bounds the rewriting of a document that others keep changing. Each of them checks its own write too.
const publishRounds = 5

// publish rebuilds a node's document, and returns the pending deployments that it has left out. The store has no
// compare-and-swap, and another pipeline may write at the same time; so each writer builds once more after its
// write, and the last one always sees the final truth.
func (c *nodeChannel) publish(ctx context.Context, node *Node) (omitted []heat.Deployment, err error) {
	n := c.nodes
	unlock, err := n.publishing.Lock(ctx, node.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var document, written []byte
	for range publishRounds {
		if document, omitted, err = c.buildDocument(ctx, node); err != nil || bytes.Equal(document, written) {
			break
		}
		if err := n.swift.PutObject(ctx, container(node.ID), documentObject, document, 0); openstack.IsNotFound(err) {
			return nil, channel.ErrGone
		} else if err != nil {
			return nil, err
		}
		written = document
		if node, err = n.Get(ctx, node.ID); err != nil {
			break
		}
	}
	return omitted, err
}

func (n *Nodes) publish(ctx context.Context, node *Node) (omitted []heat.Deployment, err error) {
	return n.channel(node.ID).publish(ctx, node)
}

// writeDocument is for settings that the node's record does not have, which publish would read back.
func (n *Nodes) writeDocument(ctx context.Context, node *Node) error {
	return n.channel(node.ID).writeDocument(ctx, node)
}

func (c *nodeChannel) writeDocument(ctx context.Context, node *Node) error {
	document, _, err := c.buildDocument(ctx, node)
	if err != nil {
		return err
	}
	return c.Swift.PutObject(ctx, container(node.ID), documentObject, document, 0)
}

func (c *nodeChannel) buildDocument(ctx context.Context, node *Node) (document []byte, omitted []heat.Deployment, err error) {
	rows, err := c.nodes.heat.ListDeployments(ctx, node.ID)
	if err != nil {
		return nil, nil, err
	}
	runs, omitted, err := c.nodes.runsOf(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	oneOffs, err := c.oneOffRuns(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs = append(runs, oneOffs...)
	ids := []string{}
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	slices.Sort(ids)
	document, err = wire.Marshal(wire.Document{Deployments: runs, Settings: &wire.Settings{
		Format: wire.Format, NodeID: node.ID, StatusURL: node.StatusURL, Upgrade: node.Upgrade,
		PollIntervalMillis: node.pollInterval().Milliseconds(), Deployments: ids,
	}})
	if len(document) > wire.MaxDocumentBytes {
		return nil, nil, fmt.Errorf("the %d pending runs of node %q take %d bytes, and a node takes %d at a time",
			len(runs), node.Name, len(document), wire.MaxDocumentBytes)
	}
	return document, omitted, err
}

func (n *Node) pollInterval() time.Duration {
	interval, _ := time.ParseDuration(n.PollInterval)
	return cmp.Or(interval, wire.DefaultPollInterval)
}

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

// pendingRun is a run that has been read, and the version of Heat's row that it was read for.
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
	runs, _, err := n.readDocument(ctx, row.ServerID, "")
	if i := slices.IndexFunc(runs, func(run wire.Config) bool { return run.ID == row.ConfigID }); i >= 0 {
		return &runs[i], nil
	}
	return nil, err
}

// readDocument returns no run if the document still has knownETag. A missing or damaged one lists nothing, and is written anew.
func (n *Nodes) readDocument(ctx context.Context, id, knownETag string) (runs []wire.Config, etag string, err error) {
	name, err := n.ownContainer(ctx, id)
	if err != nil {
		return nil, "", channel.IgnoreGone(err)
	}
	object, err := n.swift.GetObject(ctx, name, documentObject, wire.MaxDocumentBytes, knownETag)
	if err != nil && !openstack.IsNotFound(err) && !errors.Is(err, openstack.ErrReplyTooLarge) {
		return nil, "", err
	}
	var document wire.Document
	_ = json.Unmarshal(object.Body, &document)
	return document.Deployments, object.ETag, nil
}

// listing remembers which runs a document held, so that an unchanged one is not fetched again.
type listing struct {
	etag string
	ids  []string
}

func (n *Nodes) refreshListing(ctx context.Context, id string, known *listing) error {
	runs, etag, err := n.readDocument(ctx, id, known.etag)
	if err != nil || etag != "" && etag == known.etag {
		return err
	}
	*known = listing{etag: etag}
	for _, run := range runs {
		known.ids = append(known.ids, run.ID)
	}
	return nil
}
