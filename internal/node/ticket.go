package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// User data never changes, and some stores sign no URL for ever. There the user data leads to a ticket: a sealed
// object that anyone can fetch, and in which the provider keeps the machine's URLs fresh.

const ticketPrefix = "ticket-"

// newTicketRef returns nil where URLs last for ever.
func (n *Nodes) newTicketRef() *wire.TicketRef {
	renewals, needed := n.store.Renewals()
	if !needed {
		return nil
	}
	return wire.NewTicketRef(renewals.PublicURL(ticketPrefix + rand.Text()))
}

// objectAt returns the name of the object that a store's URL leads to.
func objectAt(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return path.Base(parsed.Path)
}

// renewalsFor returns false for a node with no ticket.
func (n *Nodes) renewalsFor(node *Node) (store.Renewals, bool) {
	renewals, needed := n.store.Renewals()
	return renewals, needed && node.Ticket != nil
}

// readTicket returns nil for a ticket that is missing or damaged, as either is mended by writing it.
func (n *Nodes) readTicket(ctx context.Context, renewals store.Renewals, node *Node) (*wire.Ticket, error) {
	object, err := n.store.Get(ctx, renewals.Public(), objectAt(node.Ticket.URL), wire.MaxTicketBytes)
	if err != nil && !errors.Is(err, store.ErrTooLarge) {
		return nil, store.IgnoreNotFound(err)
	}
	ticket, err := node.Ticket.Open(object.Body)
	if errors.Is(err, wire.ErrBadTicket) {
		return nil, nil
	}
	return &ticket, err
}

// writeTicket signs the node's URLs with this process's key, and with them those of its pending runs, which would
// otherwise die with the key that started them. With newKey, it does the same for those runs' files.
func (n *Nodes) writeTicket(ctx context.Context, renewals store.Renewals, node *Node, newKey bool) error {
	signer, err := n.signer(ctx, node)
	if err != nil {
		return err
	}
	ticket := wire.Ticket{Format: wire.TicketFormat, Until: ticketEnd(time.Now())}
	ticket.Grants = []wire.Grant{
		{Method: http.MethodGet, URL: signer.URL(http.MethodGet, documentObject, ticket.Until)},
		{Method: http.MethodPut, URL: signer.URL(http.MethodPut, statusObject, ticket.Until)},
	}
	ticket.KeyID, err = renewals.KeyID(ctx)
	if err != nil {
		return err
	}
	ticket.Sample, err = renewals.Sample(ctx, node.Container(), documentObject, ticket.Until)
	if err != nil {
		return err
	}
	document, _, err := readDocument(ctx, n.store, node.Container())
	if err != nil {
		return err
	}
	for _, run := range document.Deployments {
		files, err := n.grantFiles(ctx, node, run, newKey)
		if err != nil {
			return err
		}
		ticket.Grants = append(ticket.Grants, grantMailbox(signer, run)...)
		ticket.Grants = append(ticket.Grants, files...)
	}
	return n.storeTicket(ctx, renewals, node, ticket)
}

// grantMailbox signs a run's URLs again, to end when they did.
func grantMailbox(signer store.Signer, run wire.Config) (grants []wire.Grant) {
	for _, old := range []wire.Grant{
		{Method: http.MethodPut, URL: run.InputText(wire.InputSignalID)},
		{Method: http.MethodPut, URL: run.InputText(wire.InputProgressURL)},
		{Method: http.MethodGet, URL: run.InputText(wire.InputCancelURL)},
		{Method: http.MethodGet, URL: run.InputText(wire.InputReplyURL)},
		{Method: http.MethodGet, URL: run.Delivery.WantedURL},
	} {
		signed, present := wire.ParseSignedAhead(old.URL)
		if present {
			grants = append(grants, wire.Grant{Method: old.Method, URL: signer.URL(old.Method, objectAt(old.URL), signed.End)})
		}
	}
	return grants
}

// grantFiles signs the URL of a run's list of downloads again, and with newKey the URLs in that list.
func (n *Nodes) grantFiles(ctx context.Context, node *Node, run wire.Config, newKey bool) ([]wire.Grant, error) {
	signed, hasFiles := wire.ParseSignedAhead(run.Delivery.FilesURL)
	if !hasFiles {
		return nil, nil
	}
	signer, err := n.store.SharedSigner(ctx, n.signingOf(node))
	if err != nil {
		return nil, err
	}
	list := objectAt(run.Delivery.FilesURL)
	if newKey {
		if err := n.files.SignAgain(ctx, list, signer, signed.End); err != nil {
			return nil, err
		}
	}
	return []wire.Grant{{Method: http.MethodGet, URL: signer.URL(http.MethodGet, list, signed.End)}}, nil
}

func (n *Nodes) storeTicket(ctx context.Context, renewals store.Renewals, node *Node, ticket wire.Ticket) error {
	sealed, err := node.Ticket.Seal(ticket)
	if err != nil {
		return err
	}
	name := objectAt(node.Ticket.URL)
	if err := n.store.Put(ctx, renewals.Public(), name, sealed); err != nil {
		return fmt.Errorf("storing the ticket of node %q: %w", node.Name, err)
	}
	// Another pipeline may have destroyed the node meanwhile, and nothing else would lead to this ticket.
	exists, err := store.Has(ctx, n.store, node.Container(), recordObject)
	if exists || err != nil {
		return err
	}
	return errors.Join(channel.ErrGone, n.store.Delete(ctx, renewals.Public(), name))
}

// removeTicket must come before the node's record goes, which alone has the ticket's name.
func (n *Nodes) removeTicket(ctx context.Context, id string) error {
	renewals, needed := n.store.Renewals()
	if !needed {
		return nil
	}
	node, err := n.Get(ctx, id)
	if err != nil || node.Ticket == nil {
		return channel.IgnoreGone(err)
	}
	return n.store.Delete(ctx, renewals.Public(), objectAt(node.Ticket.URL))
}
