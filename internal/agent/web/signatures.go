package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Stream is Do with the reply's body written to out.
//
// This is the one place that knows of URLs which are signed ahead, or which the node's ticket stands in for. It sends
// such a request with today's signature. If that is refused it takes the store's word for the time, reads the ticket
// again, and tries whatever other signature those give.
func (c *Client) Stream(ctx context.Context, request Request, out io.Writer) (http.Header, error) {
	_, signedAhead := wire.ParseSignedAhead(request.URL)
	if c.ticket == nil && !signedAhead {
		return c.send(ctx, request, out)
	}
	if err := c.prepareTicket(ctx, request); err != nil {
		return nil, err
	}
	tried := map[string]bool{}
	header, err := c.sendAny(ctx, request, out, tried, nil)
	if isSignatureRefused(err) {
		ticketErr := c.readTicket(ctx)
		header, err = c.sendAny(ctx, request, out, tried, err)
		if isSignatureRefused(err) && ticketErr != nil && c.ticket.isOnlyWay(request) {
			return nil, ticketErr
		}
	}
	return header, c.noteDocument(ctx, request, err)
}

// sendAny sends the request by each URL that has not been tried, until one is not refused. It returns the last refusal.
func (c *Client) sendAny(ctx context.Context, request Request, out io.Writer, tried map[string]bool, refusal error) (http.Header, error) {
	for _, address := range c.ticket.candidates(request) {
		attempt := request
		attempt.URL = address
		ahead, signedAhead := wire.ParseSignedAhead(address)
		if signedAhead {
			attempt.URL = ahead.At(c.storeNow())
		}
		if tried[attempt.URL] {
			continue
		}
		tried[attempt.URL] = true
		header, err := c.send(ctx, attempt, out)
		if !isSignatureRefused(err) {
			return header, err
		}
		refusal = err
		if signedAhead {
			c.learnFrom(err, ahead)
		}
	}
	return nil, refusal
}

// isSignatureRefused includes 400, with which some S3 servers answer an expired URL.
func isSignatureRefused(err error) bool {
	code := Code(err)
	return code == http.StatusBadRequest || code == http.StatusUnauthorized || code == http.StatusForbidden
}

// storeNow is the store's time, as far as it is known.
func (c *Client) storeNow() time.Time { return time.Now().Add(time.Duration(c.storeAhead.Load())) }

// learnFrom takes the store's time from a refusal, and marks that as final if the URL has no term left.
func (c *Client) learnFrom(refusal error, refused wire.SignedAhead) {
	failure, _ := errors.AsType[*StatusError](refusal)
	if failure.serverTime.IsZero() {
		return
	}
	c.storeAhead.Store(int64(time.Until(failure.serverTime)))
	if !failure.serverTime.Before(refused.End) {
		failure.ExpiredAt = refused.End
	}
}
