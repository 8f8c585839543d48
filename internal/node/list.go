package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// readsAtOnce is how many nodes are read side by side.
const readsAtOnce = 16

// List returns the project's nodes in the order of their names. If some cannot be read, it returns the others, and an
// error that names those.
//
// A listing can lag, so it goes by two that the store keeps apart: the containers, and the entries for names.
func (n *Nodes) List(ctx context.Context) ([]*Node, error) {
	containers, err := n.store.ListContainers(ctx, store.NodePrefix)
	if store.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	nodes, unread := readEach(ctx, containers, func(ctx context.Context, name string) (*Node, error) {
		return n.getIfThere(ctx, strings.TrimPrefix(name, store.NodePrefix))
	})
	others, err := n.namedOthers(ctx, nodes, containers)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return inOrder(append(nodes, others...)), errors.Join(unread, err)
}

// namedOthers follows the entries for names that none of the known nodes has, unless they lead to a listed container.
func (n *Nodes) namedOthers(ctx context.Context, known []*Node, listed []string) ([]*Node, error) {
	shared, err := n.store.FindShared(ctx)
	if err != nil {
		return nil, store.IgnoreNotFound(err)
	}
	objects, err := n.store.List(ctx, shared, namePrefix)
	if store.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing the nodes' names: %w", err)
	}
	explained := map[string]bool{}
	for _, node := range known {
		explained[nameObject(node.Name)] = true
	}
	objects = slices.DeleteFunc(objects, func(object string) bool { return explained[object] })
	return readEach(ctx, objects, func(ctx context.Context, object string) (*Node, error) {
		var entry nameEntry
		found, err := readJSON(ctx, n.store, shared, object, &entry)
		if !found || slices.Contains(listed, container(entry.ID)) {
			return nil, err
		}
		return n.getIfThere(ctx, entry.ID)
	})
}

// getIfThere returns nil for a node that is gone, or whose create has not ended.
func (n *Nodes) getIfThere(ctx context.Context, id string) (*Node, error) {
	node, err := n.Get(ctx, id)
	if err != nil && !errors.Is(err, channel.ErrGone) {
		return nil, fmt.Errorf("reading node %s: %w", id, err)
	}
	return node, nil
}

// readEach leaves out the keys for which read returns nil. One that fails does not stop the others.
func readEach(ctx context.Context, keys []string, read func(context.Context, string) (*Node, error)) ([]*Node, error) {
	nodes := make([]*Node, len(keys))
	failures := make([]error, len(keys))
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for i, key := range keys {
		group.Go(func() error {
			nodes[i], failures[i] = read(ctx, key)
			return nil
		})
	}
	_ = group.Wait() // failures has the errors
	return slices.DeleteFunc(nodes, func(node *Node) bool { return node == nil }), errors.Join(failures...)
}

// inOrder sorts by name, and keeps each node once.
func inOrder(nodes []*Node) []*Node {
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return slices.CompactFunc(nodes, func(a, b *Node) bool { return a.ID == b.ID })
}
