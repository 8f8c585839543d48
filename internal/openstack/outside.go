package openstack

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Outside is a service that is not in the catalog, and signs its own requests. It is reached with the cloud's TLS and
// proxy settings, within the same time limits, and under the same rule for retries.
type Outside struct {
	Cloud *Cloud
	Name  string
}

// RoundTrip sends one request as it is.
func (o Outside) RoundTrip(request *http.Request) (*http.Response, error) {
	session, err := o.Cloud.session(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", session.client.UserAgent.Join())
	isRead := request.Method == http.MethodGet || request.Method == http.MethodHead
	if isRead && !o.Cloud.options.AllowCaching { // S3 would store a write's header with the object
		request.Header.Set("Cache-Control", "no-cache")
	}
	return session.client.HTTPClient.Transport.RoundTrip(request)
}

// Do repeats attempt after a transient *APIError or *ConnectionError. size is how many bytes it moves, to time the wait.
func (o Outside) Do(ctx context.Context, size int64, attempt func(context.Context) error) error {
	if _, err := o.Cloud.session(ctx); err != nil {
		return err
	}
	limit := o.Cloud.options.RequestTimeout + time.Duration(size/slowestUpload)*time.Second
	return o.Cloud.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return attempt(ctx)
	})
}

// Send is Do for a request with a stream as its body.
func (o Outside) Send(ctx context.Context, stream Stream, attempt func(context.Context, io.Reader) error) error {
	if _, err := o.Cloud.session(ctx); err != nil {
		return err
	}
	return o.Cloud.retry(ctx, func() error {
		body, ctx, cancel, err := stream.start(ctx, o.Name, o.Cloud.options.RequestTimeout)
		if err != nil {
			return err
		}
		defer cancel()
		if err := attempt(ctx, body); err != nil {
			return body.explain(err)
		}
		return nil
	})
}

// Refusal is the error for a reply that is no success. kind is the service's own name for the fault, if it gave one.
func (o Outside) Refusal(reply *http.Response, kind, message string) *APIError {
	return &APIError{
		Service: o.Name, Method: reply.Request.Method, URL: withoutSignature(reply.Request.URL), Status: reply.StatusCode,
		Type: kind, Message: message, RequestID: requestID(reply.Header), retryAfter: reply.Header.Get("Retry-After"), outside: true,
	}
}
