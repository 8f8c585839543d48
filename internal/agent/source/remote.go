//go:build linux

package source

import (
	"context"
	"net/http"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Remote polls a URL for a document, with one conditional GET.
type Remote struct {
	Client *web.Client
	URL    string

	etag string
	last Document
}

// Fetch returns the document, which is the last one again if it has not changed.
func (r *Remote) Fetch(ctx context.Context) (Document, error) {
	request := web.Request{Method: http.MethodGet, URL: r.URL, Limit: wire.MaxDocumentBytes, Fresh: true}
	if r.etag != "" {
		request.Header = map[string]string{"If-None-Match": r.etag}
	}
	reply, err := r.Client.Do(ctx, request)
	if web.Code(err) == http.StatusNotModified {
		return r.last, nil
	} else if err != nil {
		return Document{}, err
	}
	document, err := Parse(reply.Body)
	if err == nil {
		r.etag, r.last = reply.Header.Get("ETag"), document
	}
	return document, err
}
