package node

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
)

var _ channel.FileServer = (*nodeChannel)(nil)

// Files returns the project's store of file content.
func (n *Nodes) Files() *filestore.Store { return n.files }

func (c *nodeChannel) FilesURL(ctx context.Context, manifest string, expires time.Time) (string, error) {
	if err := c.load(ctx); err != nil {
		return "", err
	}
	signer, err := c.nodes.store.SharedSigner(ctx, c.node.Signing)
	if err != nil {
		return "", err
	}
	return c.nodes.files.DownloadsURL(ctx, manifest, signer, expires)
}
