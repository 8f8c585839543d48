package node

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Files returns the project's store of file content.
func (n *Nodes) Files() *filestore.Store { return n.files }

func (c *nodeChannel) FilesURL(ctx context.Context, owner, manifest string, expires time.Time) (url string, packed bool, err error) {
	if err := c.load(ctx); err != nil {
		return "", false, err
	}
	signer, err := c.nodes.store.SharedSigner(ctx, c.node.Signing)
	if err != nil {
		return "", false, err
	}
	ref := filestore.Ref{Owner: filestore.Owner(owner), Manifest: manifest}
	link, err := c.nodes.files.Sign(ctx, ref, signer, expires)
	return link.URL, link.Packed, err
}

// removeFiles comes after the node's record has gone, so that of two nodes which go at once, the later sees that it is the last.
func (n *Nodes) removeFiles(ctx context.Context, id string) error {
	return n.files.RemoveNode(ctx, id, func(ctx context.Context, other string) (bool, error) {
		return store.Has(ctx, n.store, container(other), recordObject)
	})
}
