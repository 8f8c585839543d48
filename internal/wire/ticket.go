package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// TicketFormat is the version of a Ticket.
	TicketFormat = 1
	// BootstrapWithTicket is the format of a Bootstrap that has a ticket, so that an agent which knows none refuses it.
	BootstrapWithTicket = 2
	// MaxTicketBytes has room for the URLs of all the runs in a document.
	MaxTicketBytes = MaxDocumentBytes + 1<<20

	ticketKeyBytes = 32
	ticketContext  = "heat-agent ticket"
)

// ErrBadTicket is a ticket that was not sealed with the key, or was changed since.
var ErrBadTicket = errors.New("the ticket is damaged, or is not this node's")

// TicketRef leads to the Ticket of a node whose store signs no URL for ever.
type TicketRef struct {
	// URL answers anyone's GET with the sealed ticket.
	URL string `json:"url"`
	// Key is for AES-256-GCM.
	Key []byte `json:"key"`
}

// Ticket has a node's current URLs. Each stands in for any other with the same method and path.
type Ticket struct {
	Format int     `json:"format"`
	Grants []Grant `json:"grants"`
	// Until is when the URLs of the node's document and status expire.
	Until time.Time `json:"until"`
	// KeyID and Sample let a provider with another key tell whether the grants still work. The agent needs neither.
	KeyID  string `json:"key_id"`
	Sample string `json:"sample"`
}

// Grant is a signed URL, and the method that it allows.
type Grant struct {
	Method string `json:"method"`
	URL    string `json:"url"`
}

// NewTicketRef makes a new key.
func NewTicketRef(url string) *TicketRef {
	key := make([]byte, ticketKeyBytes)
	rand.Read(key)
	return &TicketRef{URL: url, Key: key}
}

func (r TicketRef) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(r.Key)
	if err != nil {
		return nil, errors.New("the ticket's key is damaged")
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal encrypts and authenticates a ticket.
func (r TicketRef) Seal(ticket Ticket) ([]byte, error) {
	sealer, err := r.cipher()
	if err != nil {
		return nil, err
	}
	return sealer.Seal(nil, nil, Encode(ticket), []byte(ticketContext)), nil
}

// Open undoes Seal, or fails with ErrBadTicket.
func (r TicketRef) Open(sealed []byte) (Ticket, error) {
	opener, err := r.cipher()
	if err != nil {
		return Ticket{}, err
	}
	plain, err := opener.Open(nil, nil, sealed, []byte(ticketContext))
	if err != nil {
		return Ticket{}, ErrBadTicket
	}
	var ticket Ticket
	if json.Unmarshal(plain, &ticket) != nil {
		return Ticket{}, ErrBadTicket
	}
	if ticket.Format > TicketFormat {
		return Ticket{}, fmt.Errorf("the ticket has format %d, and this program reads up to %d", ticket.Format, TicketFormat)
	}
	return ticket, nil
}
