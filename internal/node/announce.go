package node

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (c *nodeChannel) Announce(ctx context.Context) (check func(context.Context) error, err error) {
	p := c.publisher
	check = func(ctx context.Context) error { return channel.IgnoreGone(p.check(ctx, p.usableSince())) }
	return check, channel.IgnoreGone(p.announce(ctx))
}

// announce changes the document that the store has, which takes fewer requests than to build one. It leaves alone a
// document with runs, whose agent is at work or away.
func (p *publisher) announce(ctx context.Context) error {
	unlock, err := p.nodes.publishing.Lock(ctx, p.id)
	if err != nil {
		return err
	}
	defer unlock()
	runs, object, err := p.nodes.readDocument(ctx, p.id, "")
	var document wire.Document
	if readable := json.Unmarshal(object.Body, &document) == nil && document.Settings != nil; err != nil || len(runs) > 0 || !readable {
		return err
	}
	document.Settings.Soon = rand.Text()
	body, err := wire.Marshal(document)
	if err != nil {
		return err
	}
	// The document is not intact in the publisher's sense, as earlier reads may lack what it has.
	p.locked(func() {
		p.soon, p.unchecked, p.intact, p.written = document.Settings.Soon, true, time.Time{}, reading[[sha256.Size]byte]{}
	})
	if err := p.nodes.swift.PutObject(ctx, container(p.id), documentObject, body, 0); err != nil {
		return err
	}
	p.locked(func() { p.written.value = sha256.Sum256(body) })
	return nil
}
