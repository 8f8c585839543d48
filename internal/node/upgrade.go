package node

import "context"

func (c *nodeChannel) WantedAgent(ctx context.Context) (string, error) {
	if err := c.load(ctx); err != nil || c.node.Upgrade == nil {
		return "", err
	}
	return c.node.Upgrade.SHA256, nil
}
