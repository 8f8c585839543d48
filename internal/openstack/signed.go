package openstack

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"
)

// SendSigned makes one request to a signed URL, with no token, and drops the reply's body. Any status but 2xx gives
// an *APIError. No error holds the signature, or text from the reply, which could repeat it.
func (s Service) SendSigned(ctx context.Context, method string, signed *url.URL, body []byte, timeout time.Duration) error {
	session, err := s.Cloud.session(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, signed.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the signed URL is not valid")
	}
	request.Header.Set("User-Agent", session.client.UserAgent.Join())
	request.Header.Set("X-Newest", "true")
	reply, err := session.client.HTTPClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &ConnectionError{s.Name, failure.Err}
	}
	_ = reply.Body.Close()
	if reply.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	return &APIError{
		Service: s.Name, Method: method, URL: withoutSignature(signed), Status: reply.StatusCode, Message: http.StatusText(reply.StatusCode),
		RequestID: requestID(reply.Header), retryAfter: reply.Header.Get("Retry-After"), fromSwift: isFromSwift(reply.Header),
	}
}

// DoSigned is SendSigned, repeated after transient faults.
func (s Service) DoSigned(ctx context.Context, method string, signed *url.URL, body []byte) error {
	return s.Cloud.retry(ctx, func() error { return s.SendSigned(ctx, method, signed, body, s.Cloud.options.RequestTimeout) })
}

func withoutSignature(address *url.URL) string {
	shown := *address
	if shown.Query().Has("temp_url_sig") || shown.Query().Has("X-Amz-Signature") {
		shown.RawQuery = ""
	}
	return shown.Redacted()
}
