//go:build linux

package source

import (
	"context"
	"net/http"
	"strconv"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Remote polls a URL for a document, mostly with one conditional GET.
//
// A replicated store answers from any one replica, which may be behind. An older document would undo an upgrade, so
// Remote asks all replicas at its first poll, and whenever an answer is older than the one before.
type Remote struct {
	Client *web.Client
	URL    string

	hasFetched bool
	header     http.Header
	last       Document
}

// Fetch returns the document, which is the last one again if it has not changed.
func (r *Remote) Fetch(ctx context.Context) (Document, error) {
	if !r.hasFetched {
		return r.fetchNewest(ctx)
	}
	condition := map[string]string{}
	etag := r.header.Get("ETag")
	if etag != "" {
		condition["If-None-Match"] = etag
	}
	reply, err := r.get(ctx, condition)
	switch {
	case web.Code(err) == http.StatusNotModified:
		return r.last, nil
	case err != nil:
		return Document{}, err
	case isOlder(reply.Header, r.header):
		return r.fetchNewest(ctx) // it is not simply dropped, as a store's clock may have gone back
	}
	return r.accept(reply)
}

func (r *Remote) fetchNewest(ctx context.Context) (Document, error) {
	reply, err := r.get(ctx, map[string]string{"X-Newest": "true"})
	if err != nil {
		return Document{}, err
	}
	return r.accept(reply)
}

func (r *Remote) get(ctx context.Context, header map[string]string) (web.Reply, error) {
	return r.Client.Do(ctx, web.Request{Method: http.MethodGet, URL: r.URL, Header: header, Limit: wire.MaxDocumentBytes, Fresh: true})
}

func (r *Remote) accept(reply web.Reply) (Document, error) {
	document, err := Parse(reply.Body)
	if err != nil {
		return Document{}, err
	}
	r.hasFetched = true
	r.header = reply.Header
	r.last = document
	return document, nil
}

// isOlder compares the times at which Swift stored two objects. It is false for a server that does not give them.
func isOlder(reply, known http.Header) bool {
	replyTime, replyErr := strconv.ParseFloat(reply.Get("X-Timestamp"), 64)
	knownTime, knownErr := strconv.ParseFloat(known.Get("X-Timestamp"), 64)
	return replyErr == nil && knownErr == nil && replyTime < knownTime
}
