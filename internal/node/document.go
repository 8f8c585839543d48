package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// build makes a document from reads that began no earlier than since. With no node, it takes the node's record.
func (p *publisher) build(ctx context.Context, node *Node, since, oneOffsSince time.Time) (document []byte, omitted []heat.Deployment, err error) {
	var reads errgroup.Group
	var runs, oneOffs []wire.Config
	ids := []string{}
	if node == nil {
		reads.Go(func() (err error) {
			node, err = p.record(ctx, since)
			return err
		})
	}
	reads.Go(func() error {
		rows, err := p.nodes.heat.DeploymentsSince(ctx, p.id, since)
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
		if slices.Sort(ids); err == nil {
			runs, omitted, err = p.nodes.runsOf(ctx, rows)
		}
		return err
	})
	reads.Go(func() (err error) {
		oneOffs, err = p.oneOffRuns(ctx, oneOffsSince)
		return err
	})
	if err := reads.Wait(); err != nil {
		return nil, nil, err
	}
	runs = append(runs, oneOffs...)
	var soon string
	p.locked(func() { soon = p.soon })
	document, err = wire.Marshal(wire.Document{Deployments: runs, Settings: &wire.Settings{
		Format: wire.Format, NodeID: node.ID, StatusURL: node.StatusURL, Upgrade: node.Upgrade,
		PollIntervalMillis: node.pollInterval().Milliseconds(), Deployments: ids, Soon: soon,
	}})
	if len(document) > wire.MaxDocumentBytes {
		return nil, nil, fmt.Errorf("the %d pending runs of node %q take %d bytes, and a node takes %d at a time",
			len(runs), node.Name, len(document), wire.MaxDocumentBytes)
	}
	return document, omitted, err
}

// isIdleAndWithin reports whether a stored document has no run, and no setting or deployment that the next one lacks.
func isIdleAndWithin(stored, next []byte) bool {
	var was, is wire.Document
	if json.Unmarshal(stored, &was) != nil || json.Unmarshal(next, &is) != nil || len(was.Deployments) > 0 || was.Settings == nil {
		return false
	}
	for _, id := range was.Settings.Deployments {
		if _, kept := slices.BinarySearch(is.Settings.Deployments, id); !kept {
			return false
		}
	}
	was.Settings.Deployments, was.Settings.Soon = is.Settings.Deployments, is.Settings.Soon
	return reflect.DeepEqual(was.Settings, is.Settings)
}

// record returns the node by a read that began no earlier than since.
func (p *publisher) record(ctx context.Context, since time.Time) (*Node, error) {
	var known reading[*Node]
	if p.locked(func() { known = p.node }); known.isSince(since) {
		return known.value, nil
	}
	began := time.Now()
	node, err := p.nodes.Get(ctx, p.id)
	if err == nil {
		p.locked(func() { p.node.note(node, began) })
	}
	return node, err
}

// inspect lists the objects of the node's runs.
func (p *publisher) inspect(ctx context.Context) (objects reading[[]string], err error) {
	name, err := p.nodes.ownContainer(ctx, p.id)
	if err != nil {
		return objects, err
	}
	objects.began = time.Now()
	objects.value, err = p.nodes.store.List(ctx, name, channel.RunPrefix)
	if err == nil {
		p.locked(func() { p.objects.note(objects.value, objects.began) })
	}
	return objects, err
}

func (n *Node) pollInterval() time.Duration {
	interval, _ := time.ParseDuration(n.PollInterval)
	return cmp.Or(interval, wire.DefaultPollInterval)
}

// readDocument takes a missing or damaged document for one with no run, so that it is written anew.
func (n *Nodes) readDocument(ctx context.Context, id string) (runs []wire.Config, object store.Object, err error) {
	name, err := n.ownContainer(ctx, id)
	if err != nil {
		return nil, object, channel.IgnoreGone(err)
	}
	object, err = n.store.Get(ctx, name, documentObject, wire.MaxDocumentBytes)
	if err != nil && !store.IsNotFound(err) && !errors.Is(err, store.ErrTooLarge) {
		return nil, object, err
	}
	var document wire.Document
	_ = json.Unmarshal(object.Body, &document)
	return document.Deployments, object, nil
}

// listing remembers which runs a document held, so that an unchanged one is not fetched again.
type listing struct {
	etag string
	ids  []string
}

func (c *nodeChannel) Lists(ctx context.Context, runID string) (bool, error) {
	if c.listing.etag != "" {
		stored, err := c.Store.Stat(ctx, container(c.id), documentObject)
		if store.IgnoreNotFound(err) != nil {
			return false, err
		}
		if stored.ETag == c.listing.etag {
			return slices.Contains(c.listing.ids, runID), nil
		}
	}
	runs, object, err := c.nodes.readDocument(ctx, c.id)
	if err != nil {
		return false, err
	}
	c.listing = listing{etag: object.ETag}
	for _, run := range runs {
		c.listing.ids = append(c.listing.ids, run.ID)
	}
	return slices.Contains(c.listing.ids, runID), nil
}
