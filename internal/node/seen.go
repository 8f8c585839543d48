package node

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// OneOff is a run with no deployment that somebody still wants.
type OneOff struct {
	Mailbox channel.Mailbox
	Run     wire.Config
}

// OneOffs returns those that a node's machine can see, whoever started them. It writes nothing.
func (n *Nodes) OneOffs(ctx context.Context, id string) ([]OneOff, error) {
	name, err := n.ownContainer(ctx, id)
	if err != nil {
		return nil, err
	}
	document, _, err := readDocument(ctx, n.store, name)
	if err != nil {
		return nil, err
	}
	var wanted []OneOff
	for _, run := range document.Deployments {
		object := oneOffObject(run)
		if !channel.IsOneOffObject(object) {
			continue
		}
		var stored oneOff
		found, err := readJSON(ctx, n.store, name, object, &stored)
		if err != nil {
			return nil, err
		}
		if found && stored.Format <= oneOffFormat {
			wanted = append(wanted, OneOff{stored.Mailbox, stored.Run})
		}
	}
	return wanted, nil
}
