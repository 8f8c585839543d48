package node

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (c *nodeChannel) Announce(ctx context.Context) error {
	err := c.publisher.announce(ctx)
	return channel.IgnoreGone(errors.Join(err, c.publisher.lastCheck(ctx)))
}

// announce changes the document that the store has, which takes fewer requests than to build one. It leaves alone a
// document with runs, whose agent is at work or away.
func (p *publisher) announce(ctx context.Context) error {
	unlock, err := p.nodes.publishing.Lock(ctx, p.id)
	if err != nil {
		return err
	}
	defer unlock()
	runs, object, err := p.nodes.readDocument(ctx, p.id)
	var document wire.Document
	if readable := json.Unmarshal(object.Body, &document) == nil && document.Settings != nil; err != nil || len(runs) > 0 || !readable {
		return err
	}
	document.Settings.Soon = rand.Text()
	body, err := wire.Marshal(document)
	if err != nil {
		return err
	}
	p.locked(func() { p.soon = document.Settings.Soon })
	return p.put(ctx, body, time.Time{})
}
