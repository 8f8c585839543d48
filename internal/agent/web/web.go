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
	"strconv"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/quickack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	connectTimeout = 10 * time.Second
	replyTimeout   = 30 * time.Second
	requestTimeout = 5 * time.Minute
	maxRedirects   = 5
)

// StoreTimeout limits a small request to the object store. Swift waits 10 s for a disk that hangs before it answers from
// the others, and may do so twice: for the container's key, and for the object.
const StoreTimeout = 25 * time.Second

// TokenHeader carries a Keystone token. A request that has one follows no redirect.
const TokenHeader = "X-Auth-Token"

// Client is safe for concurrent use.
type Client struct {
	http      *http.Client
	userAgent string
	// idleTimeout is the longest silence within a reply.
	idleTimeout time.Duration
	// ticket is nil unless the node has one.
	ticket *ticket
	// storeAhead is how far the store's clock was ahead of ours when it last refused a URL that is signed ahead.
	storeAhead atomic.Int64
}

// NewClient returns a client that trusts the authorities in caPEM beside the system's.
func NewClient(caPEM, userAgent string) (*Client, error) {
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           quickack.Wrap((&net.Dialer{Timeout: connectTimeout}).DialContext),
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
	return &Client{http: &http.Client{Transport: transport, CheckRedirect: checkRedirect}, userAgent: userAgent, idleTimeout: replyTimeout}, nil
}

// checkRedirect follows only plain downloads. Go would turn a redirected PUT into a GET, whose 200 would pass for a delivery.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	downgrade := first.URL.Scheme == "https" && next.URL.Scheme != "https"
	if first.Method != http.MethodGet || first.Header.Get(TokenHeader) != "" || downgrade || len(via) > maxRedirects {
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
	// Long lifts the limit on the whole request's time. Silence still ends it.
	Long bool
}

// Reply is an answer with a 2xx status.
type Reply struct {
	Header http.Header
	Body   []byte
}

// Do does not try again after a fault. Any status but 2xx, and a PUT that Swift has dropped, gives a *StatusError.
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

// send makes one request, with the URL as it is. It writes nothing to out unless the status is 2xx.
func (c *Client) send(ctx context.Context, request Request, out io.Writer) (http.Header, error) {
	if !request.Long {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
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
	silence := time.AfterFunc(c.idleTimeout, func() { abort(errors.New("the reply stopped part-way")) })
	defer silence.Stop()
	defer func() {
		_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // lets the connection be used again
		_ = response.Body.Close()
	}()
	if response.StatusCode/100 != 2 {
		return nil, newStatusError(outgoing.URL, response)
	}
	if wasDropped(response) {
		return nil, &StatusError{Host: outgoing.URL.Host, Code: response.StatusCode, Hint: "the store kept an object with a later time, so its clocks may differ"}
	}
	if request.Limit == 0 {
		return response.Header, nil
	}
	if response.ContentLength <= request.Limit {
		_, err = bounded.Copy(out, watchedReader{response.Body, silence, c.idleTimeout}, request.Limit)
	}
	if response.ContentLength > request.Limit || errors.Is(err, bounded.ErrTooLarge) {
		return nil, fmt.Errorf("%s %w of %d bytes", outgoing.URL.Host, ErrTooLarge, request.Limit)
	} else if err != nil {
		return nil, withoutURL(outgoing.URL.Host, err)
	}
	return response.Header, nil
}

// wasDropped reports whether Swift has thrown a PUT away, as the object that it has is dated later.
func wasDropped(response *http.Response) bool {
	return response.StatusCode == http.StatusAccepted && response.Request.Method == http.MethodPut && isTempURL(response.Request.URL)
}

func isTempURL(address *url.URL) bool { return address.Query().Has("temp_url_sig") }

// bypassCaches asks for a fresh answer. Many caches ignore that, so a temp URL also gets a random parameter, which
// Swift and RadosGW pass over. Other URLs get none, as their servers may sign the whole query.
func bypassCaches(request *http.Request) {
	request.Header.Set("Cache-Control", "no-cache")
	if isTempURL(request.URL) {
		request.URL.RawQuery += "&fresh=" + strconv.FormatUint(rand.Uint64(), 36)
	}
}

// watchedReader resets a timer at each read, so that the timer fires only when data stops coming.
type watchedReader struct {
	body        io.Reader
	timer       *time.Timer
	idleTimeout time.Duration
}

func (r watchedReader) Read(data []byte) (int, error) {
	r.timer.Reset(r.idleTimeout)
	return r.body.Read(data)
}
