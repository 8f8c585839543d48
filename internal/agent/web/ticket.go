package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ticket is what a client knows of its node's wire.Ticket.
type ticket struct {
	ref wire.TicketRef
	// document is the address of the node's document, which has no signature of its own.
	document string
	// grants has each URL by grantKey. It is nil until the ticket has been read, and outlives a failed read.
	grants atomic.Pointer[map[string]string]
	// destroyed is set while both the ticket and the document are gone.
	destroyed atomic.Pointer[StatusError]
	// doubted is set after a poll that the store did not answer, since the ticket may have a better address by now.
	doubted atomic.Bool
	// reading keeps a slow read from replacing a later one.
	reading sync.Mutex
}

// UseTicket has the client take URLs from a node's ticket. It must come before the first request, and makes none.
func (c *Client) UseTicket(ref wire.TicketRef, documentURL string) error {
	c.ticket = &ticket{ref: ref, document: documentURL}
	return CheckURL(ref.URL)
}

func grantKey(method, address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return cmp.Or(method, http.MethodGet) + " " + parsed.Path
}

// isOnlyWay reports whether a request has no signature but the ticket's.
func (t *ticket) isOnlyWay(request Request) bool { return t != nil && request.URL == t.document }

// candidates returns the URLs by which a request may work. The ticket's is first, as a key may have been withdrawn
// since the request's own was signed.
func (t *ticket) candidates(request Request) []string {
	if t == nil || t.grants.Load() == nil {
		return []string{request.URL}
	}
	granted, found := (*t.grants.Load())[grantKey(request.Method, request.URL)]
	if !found {
		return []string{request.URL}
	}
	_, hasOwn := wire.ParseSignedAhead(request.URL)
	if !hasOwn {
		return []string{granted}
	}
	return []string{granted, request.URL}
}

// prepareTicket reads the ticket for the first time, or when it is in doubt. It also holds back the writes of a destroyed node, which the
// store would still take, and keep.
func (c *Client) prepareTicket(ctx context.Context, request Request) error {
	if c.ticket == nil {
		return nil
	}
	destroyed := c.ticket.destroyed.Load()
	if destroyed != nil && request.Method == http.MethodPut {
		return destroyed
	}
	if !c.ticket.isOnlyWay(request) {
		return nil
	}
	if c.ticket.grants.Load() == nil {
		return c.readTicket(ctx)
	}
	if c.ticket.doubted.Load() {
		_ = c.readTicket(ctx) // the URLs that it had may still work
	}
	return nil
}

func (c *Client) readTicket(ctx context.Context) error {
	if c.ticket == nil {
		return nil
	}
	c.ticket.reading.Lock()
	defer c.ticket.reading.Unlock()
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	var sealed bytes.Buffer
	_, err := c.send(ctx, Request{Method: http.MethodGet, URL: c.ticket.ref.URL, Limit: wire.MaxTicketBytes, Fresh: true}, &sealed)
	if gone := asGone(err); gone != nil {
		gone.Hint = "the node was destroyed and its URLs revoked, or else the bucket does not let anyone read public/"
	}
	if err != nil {
		return fmt.Errorf("reading the node's ticket: %w", err)
	}
	opened, err := c.ticket.ref.Open(sealed.Bytes())
	if err != nil {
		return err
	}
	grants := map[string]string{}
	for _, grant := range opened.Grants {
		grants[grantKey(grant.Method, grant.URL)] = grant.URL
	}
	c.ticket.grants.Store(&grants)
	return nil
}

// asGone takes 403 too, as S3 does not tell strangers whether an object exists.
func asGone(err error) *StatusError {
	failure, _ := errors.AsType[*StatusError](err)
	if failure == nil || failure.Code != http.StatusNotFound && failure.Code != http.StatusForbidden {
		return nil
	}
	return failure
}

// noteDocument looks at how a request for the node's document ended, and returns the error to report.
func (c *Client) noteDocument(ctx context.Context, request Request, err error) error {
	if !c.ticket.isOnlyWay(request) {
		return err
	}
	answered := err == nil || Code(err) == http.StatusNotModified
	if answered {
		c.ticket.destroyed.Store(nil)
	}
	readsTicketAnyway := isSignatureRefused(err) || Code(err) == http.StatusNotFound
	c.ticket.doubted.Store(!answered && !readsTicketAnyway)
	if Code(err) != http.StatusNotFound {
		return err
	}
	ticketErr := c.readTicket(ctx)
	gone := asGone(ticketErr)
	if gone == nil {
		return err
	}
	c.ticket.destroyed.Store(gone)
	return ticketErr
}
