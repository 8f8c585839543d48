package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// publishRounds bounds the rewriting of a document that others keep changing. Each of them checks its own write too.
const publishRounds = 5

// publish rebuilds a node's document from Heat. Swift has no compare-and-swap, and another pipeline may write at
// the same time; so each writer builds once more after its write, and the last one always sees the final truth.
func (n *Nodes) publish(ctx context.Context, node *Node) error {
	unlock, err := n.publishing.Lock(ctx, node.ID)
	if err != nil {
		return err
	}
	defer unlock()
	var written []byte
	for range publishRounds {
		document, err := n.buildDocument(ctx, node)
		if err != nil || bytes.Equal(document, written) {
			return err
		}
		if err := n.swift.PutObject(ctx, container(node.ID), documentObject, document, 0); openstack.IsNotFound(err) {
			return ErrGone
		} else if err != nil {
			return err
		}
		written = document
		if node, err = n.Get(ctx, node.ID); err != nil {
			return err
		}
	}
	return nil
}

// writeDocument is for settings that the node's record does not have yet, which publish would read back.
func (n *Nodes) writeDocument(ctx context.Context, node *Node) error {
	document, err := n.buildDocument(ctx, node)
	if err != nil {
		return err
	}
	return n.swift.PutObject(ctx, container(node.ID), documentObject, document, 0)
}

func (n *Nodes) buildDocument(ctx context.Context, node *Node) ([]byte, error) {
	runs, err := n.PendingRuns(ctx, node.ID)
	if err != nil {
		return nil, err
	}
	document, err := wire.Marshal(wire.Document{Deployments: runs, Settings: &wire.Settings{
		Format: wire.Format, NodeID: node.ID, StatusURL: node.StatusURL, Upgrade: node.Upgrade,
		PollIntervalMillis: node.pollInterval().Milliseconds(),
	}})
	if len(document) > wire.MaxDocumentBytes {
		return nil, fmt.Errorf("the %d pending runs of node %q take %d bytes, and a node takes %d at a time",
			len(runs), node.Name, len(document), wire.MaxDocumentBytes)
	}
	return document, err
}

func (n *Node) pollInterval() time.Duration {
	interval, _ := time.ParseDuration(n.PollInterval)
	return cmp.Or(interval, wire.DefaultPollInterval)
}

// PendingRuns returns the runs that Heat has in progress for a node, in Heat's order: by name, then by age.
func (n *Nodes) PendingRuns(ctx context.Context, id string) ([]wire.Config, error) {
	deployments, err := n.heat.ListDeployments(ctx, id)
	if err != nil {
		return nil, err
	}
	runs := []wire.Config{}
	for _, deployment := range deployments {
		if deployment.Status != heat.DeploymentInProgress {
			n.pending.Forget(deployment.ConfigID)
			continue
		}
		run, err := n.pending.Get(ctx, deployment.ConfigID, func() (wire.Config, error) { return n.heat.GetConfig(ctx, deployment.ConfigID) })
		if openstack.IsNotFound(err) {
			continue // the deployment has moved on since the listing
		} else if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	slices.SortStableFunc(runs, func(a, b wire.Config) int { return cmp.Compare(a.Name, b.Name) })
	return runs, nil
}

// listing remembers which runs a document held, so that an unchanged one is not fetched again.
type listing struct {
	etag string
	ids  []string
}

func (n *Nodes) refreshListing(ctx context.Context, id string, known *listing) error {
	object, err := n.swift.GetObject(ctx, container(id), documentObject, wire.MaxDocumentBytes, known.etag)
	if err != nil && !openstack.IsNotFound(err) && !errors.Is(err, openstack.ErrReplyTooLarge) {
		return err
	}
	if !object.Unchanged {
		var document struct{ Deployments []struct{ ID string } }
		_ = json.Unmarshal(object.Body, &document) // a missing or damaged document lists nothing, and is written anew
		*known = listing{etag: object.ETag}
		for _, run := range document.Deployments {
			known.ids = append(known.ids, run.ID)
		}
	}
	return nil
}
