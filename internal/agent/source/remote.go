//go:build linux

package source

import (
	"context"
	"net/http"
	"time"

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
		document.useOwnClock(reply.Header.Get("Date"), time.Now())
		r.etag, r.last = reply.Header.Get("ETag"), document
	}
	return document, err
}

// useOwnClock moves each StartBy by as much as the machine's clock differs from the store's. Otherwise a clock that
// is a minute ahead would make every short request look too old, and one that is behind would let it start late.
func (d Document) useOwnClock(storeDate string, now time.Time) {
	const tolerance = 5 * time.Second // the date is in whole seconds, and older than the end of the download
	date, err := http.ParseTime(storeDate)
	if err != nil || now.Sub(date).Abs() <= tolerance {
		return
	}
	for i := range d.Runs {
		if startBy := &d.Runs[i].Delivery.StartBy; !startBy.IsZero() {
			*startBy = startBy.Add(now.Sub(date))
		}
	}
}
