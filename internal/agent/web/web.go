// Package web makes the agent's HTTP requests. Its errors name a host but never a URL, since most of the agent's URLs are credentials.
package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	connectTimeout = 10 * time.Second
	replyTimeout   = 30 * time.Second
	requestTimeout = 5 * time.Minute
	maxRedirects   = 5
	// cfnSignatureLife is Keystone's default for [credential] auth_ttl.
	cfnSignatureLife = 15 * time.Minute
)

// Client is safe for concurrent use.
type Client struct {
	http      *http.Client
	userAgent string
	// patience is the longest silence within a reply.
	patience time.Duration
}

// NewClient returns a client that trusts the authorities in caPEM beside the system's.
func NewClient(caPEM, userAgent string) (*Client, error) {
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: replyTimeout,
		IdleConnTimeout:       time.Minute,
		MaxIdleConnsPerHost:   4,
	}
	if caPEM != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM([]byte(caPEM)) {
			return nil, errors.New("the certificate authorities to trust hold no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: checkRedirect}, userAgent: userAgent, patience: replyTimeout}, nil
}

// checkRedirect follows only plain downloads. Go would turn a redirected PUT into a GET, whose 200 would pass for a delivery.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	downgrade := first.URL.Scheme == "https" && next.URL.Scheme != "https"
	if first.Method != http.MethodGet || first.Header.Get(tokenHeader) != "" || downgrade || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	return nil
}

// Request is one HTTP request. A body is sent as JSON, with its length.
type Request struct {
	Method string
	URL    string
	Header map[string]string
	Body   []byte
	// Limit is the longest reply to accept. With 0 the reply's body is dropped.
	Limit int64
	// Fresh asks for the origin's answer, and not that of a cache on the way.
	Fresh bool
}

// Reply is an answer with a 2xx status.
type Reply struct {
	Header http.Header
	Body   []byte
}

// Do sends the request once. Any status but 2xx gives a *StatusError.
func (c *Client) Do(ctx context.Context, request Request) (Reply, error) {
	var body bytes.Buffer
	header, err := c.Stream(ctx, request, &body)
	return Reply{Header: header, Body: body.Bytes()}, err
}

// PutJSON stores a value at an address, in one attempt.
func (c *Client) PutJSON(ctx context.Context, address string, value any, timeout time.Duration) error {
	body, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err = c.Do(ctx, Request{Method: http.MethodPut, URL: address, Body: body})
	return err
}

// Stream is Do with the reply's body written to out.
func (c *Client) Stream(ctx context.Context, request Request, out io.Writer) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil || CheckURL(request.URL) != nil {
		return nil, ErrBadURL
	}
	outgoing.Header.Set("User-Agent", c.userAgent)
	if request.Fresh {
		bypassCaches(outgoing)
	}
	if request.Body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	for name, value := range request.Header {
		outgoing.Header.Set(name, value)
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return nil, withoutURL(outgoing.URL.Host, err)
	}
	silence := time.AfterFunc(c.patience, func() { abort(errors.New("the reply stopped part-way")) })
	defer silence.Stop()
	defer func() {
		_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // lets the connection be used again
		_ = response.Body.Close()
	}()
	if response.StatusCode/100 != 2 {
		return nil, newStatusError(outgoing.URL, response)
	}
	if request.Limit == 0 {
		return response.Header, nil
	}
	if response.ContentLength <= request.Limit {
		_, err = bounded.Copy(out, watchedReader{response.Body, silence, c.patience}, request.Limit)
	}
	if response.ContentLength > request.Limit || errors.Is(err, bounded.ErrTooLarge) {
		return nil, fmt.Errorf("%s sent more than the limit of %d bytes", outgoing.URL.Host, request.Limit)
	} else if err != nil {
		return nil, withoutURL(outgoing.URL.Host, err)
	}
	return response.Header, nil
}

// bypassCaches also makes a temp URL unique, since many caches ignore what a client asks for. Swift and RadosGW pass
// over a parameter that they do not know; other servers may sign the whole query.
func bypassCaches(request *http.Request) {
	request.Header.Set("Cache-Control", "no-cache")
	if request.URL.Query().Has("temp_url_sig") {
		request.URL.RawQuery += "&fresh=" + strconv.FormatUint(rand.Uint64(), 36)
	}
}

// watchedReader puts a timer off for as long as data keeps coming.
type watchedReader struct {
	body     io.Reader
	timer    *time.Timer
	patience time.Duration
}

func (r watchedReader) Read(data []byte) (int, error) {
	r.timer.Reset(r.patience)
	return r.body.Read(data)
}

// ErrBadURL is the error for a URL that no request can go to.
var ErrBadURL = errors.New("the URL is not a valid http or https URL")

// CheckURL returns ErrBadURL or nil.
func CheckURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return ErrBadURL
	}
	return nil
}

// query finds what is left of a URL that net/http quotes in a message, such as a bad Location.
var query = regexp.MustCompile(`\?[^\s"]+`)

func withoutURL(host string, err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return fmt.Errorf("reaching %s: %s", host, query.ReplaceAllString(err.Error(), ""))
}

// StatusError is an answer with a status other than 2xx. It omits the body, in which servers repeat the URL.
type StatusError struct {
	Host string
	Code int
	// ExpiredAt is set when the server refused a temp URL that its own clock puts past its end.
	ExpiredAt time.Time
	// StaleSignature is set when the server refused a CFN URL that is older than Keystone allows by default.
	StaleSignature bool
	RetryAfter     time.Duration
}

func newStatusError(target *url.URL, response *http.Response) *StatusError {
	failure := &StatusError{Host: target.Host, Code: response.StatusCode}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
		failure.RetryAfter = min(time.Duration(seconds)*time.Second, time.Minute)
	}
	if failure.Code != http.StatusUnauthorized && failure.Code != http.StatusForbidden {
		return failure
	}
	now, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	if end, err := strconv.ParseInt(target.Query().Get("temp_url_expires"), 10, 64); err == nil && end <= now.Unix() {
		failure.ExpiredAt = time.Unix(end, 0).UTC()
	}
	if signed, err := time.Parse(time.RFC3339, target.Query().Get("Timestamp")); err == nil {
		failure.StaleSignature = now.Sub(signed) > cfnSignatureLife
	}
	return failure
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
	switch {
	case !e.ExpiredAt.IsZero():
		return text + ": the signed URL expired at " + e.ExpiredAt.Format(time.RFC3339)
	case e.StaleSignature:
		return text + ": the signed URL has probably expired, as CFN_SIGNAL allows 15 minutes by default; use HEAT_SIGNAL or TEMP_URL_SIGNAL"
	case e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden: // Swift's and RadosGW's
		return text + ": the URL or credential may have been revoked"
	}
	return text
}

// Code returns the HTTP status behind err, or 0.
func Code(err error) int {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.Code
	}
	return 0
}

// Hopeless reports whether the same request can never succeed.
func Hopeless(err error) bool {
	failure, ok := errors.AsType[*StatusError](err)
	return errors.Is(err, ErrBadURL) || ok && !failure.ExpiredAt.IsZero()
}

// Refused reports whether the server turned the request down, as opposed to being unreachable, broken or busy.
func Refused(err error) bool {
	code := Code(err)
	const swiftRateLimited = 498
	return code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests && code != swiftRateLimited
}

// RetryAfter returns the pause that the server asked for, or 0.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.RetryAfter
	}
	return 0
}
