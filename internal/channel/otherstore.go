package channel

import (
	"context"
	"errors"
	"fmt"
)

// OtherStoreError is a node that was not found because the provider's settings lead to another store than its own.
// To take it for gone would have a plan make everything again.
type OtherStoreError struct {
	// Node names the node. Its and Current are each a store's Name.
	Node, Its, Current string
}

func (e *OtherStoreError) Error() string {
	return fmt.Sprintf("node %q is kept in %s, but the provider's settings lead to %s, which does not have it. "+
		"Check the s3 block, HEAT_S3_ENDPOINT and HEAT_S3_BUCKET. A node cannot move to another store: destroy it with the old settings first, "+
		"or, if it is really gone, forget what is left with `terraform state rm`", e.Node, describeStore(e.Its), describeStore(e.Current))
}

func describeStore(name string) string {
	if name == "" {
		return "the cloud's own object store"
	}
	return "the bucket " + name
}

// CheckRoute returns an *OtherStoreError if a route's node is out of reach. It makes a request only if the route names
// another store, as that may be the same one at a new address.
func (c *Channels) CheckRoute(ctx context.Context, serverID string, route Route) error {
	if route.InStack || route.Store == c.store.Name() {
		return nil
	}
	_, err := c.node(serverID).Describe(ctx)
	if errors.Is(err, ErrGone) {
		return &OtherStoreError{Node: serverID, Its: route.Store, Current: c.store.Name()}
	}
	if err != nil {
		return fmt.Errorf("looking for node %q, which was made in %s: %w", serverID, describeStore(route.Store), err)
	}
	return nil
}
