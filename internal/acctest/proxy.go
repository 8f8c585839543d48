package acctest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

// Proxy stands between the lab's services and a project's provider and agents, and injects faults.
type Proxy struct {
	// LongestStall ends a stall with a reset, if the client has not given up by then. Set it before the first request.
	LongestStall time.Duration

	t         testing.TB
	project   *Project
	addresses map[string]string
	transport *http.Transport

	mu       sync.Mutex
	rule     Rule
	calls    int
	injected map[Fault]int
	expired  map[string]bool
	late     map[string]*http.Request
	writing  int
	delays   map[string]time.Duration
	// trace is nil unless Trace is running.
	trace []Exchange
}

// NewProxy returns a proxy that injects nothing yet.
func (p *Project) NewProxy() *Proxy {
	p.t.Helper()
	proxy := &Proxy{
		LongestStall: 2 * time.Second,
		t:            p.t, project: p, addresses: map[string]string{}, transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		injected: map[Fault]int{}, expired: map[string]bool{}, late: map[string]*http.Request{}, delays: map[string]time.Duration{},
	}
	for route, port := range map[string]int{
		ToKeystone: Port(p.t, KeystonePort), ToHeat: Port(p.t, HeatPort), ToSenlin: Port(p.t, SenlinPort),
		ToSwift: StorePort(p.t), ToSwiftFromNode: StorePort(p.t),
	} {
		target := fmt.Sprintf("127.0.0.1:%d", port)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { proxy.serve(route, target, w, r) }))
		p.t.Cleanup(server.Close)
		proxy.addresses[route] = server.URL
	}
	return proxy
}

// Provider returns a provider block whose requests, and those of its nodes, all go through the proxy.
func (p *Proxy) Provider(lines ...string) string {
	p.t.Helper()
	through := *p.project
	through.AuthURL = p.addresses[ToKeystone] + "/v3"
	if through.S3 != nil {
		overrides := fmt.Sprintf("endpoint_overrides = { orchestration = %q }", p.addresses[ToHeat]+"/v1/"+through.ID)
		return through.WithS3(func(s *bucket.Settings) {
			s.Endpoint, s.NodeEndpoint = p.addresses[ToSwift], p.addresses[ToSwiftFromNode]
		}).Provider(append([]string{overrides}, lines...)...)
	}
	account := through.AccountPath()
	return through.Provider(append([]string{
		fmt.Sprintf("endpoint_overrides = { orchestration = %q, clustering = %q, object-store = %q }",
			p.addresses[ToHeat]+"/v1/"+through.ID, p.addresses[ToSenlin], p.addresses[ToSwift]+account),
		fmt.Sprintf("node_object_store_url = %q", p.addresses[ToSwiftFromNode]+account),
	}, lines...)...)
}

// NodePort returns the port that a booted machine has to reach.
func (p *Proxy) NodePort() int {
	return int(netip.MustParseAddrPort(strings.TrimPrefix(p.addresses[ToSwiftFromNode], "http://")).Port())
}

// Inject applies a rule from now on. Nil injects nothing.
func (p *Proxy) Inject(rule Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = rule
}

// Injected returns the number of requests so far, and how often each fault was chosen.
func (p *Proxy) Injected() (calls int, faults map[Fault]int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls, maps.Clone(p.injected)
}

// KillAt starts a process, and kills its whole group at the first request that matches. If lands is set,
// the service still gets that request. It replaces the rule.
func (p *Proxy) KillAt(matches func(Call) bool, lands bool, start func() *Process) *Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	process := start()
	p.rule = func(call Call) Fault {
		if process.Exited() || !matches(call) {
			return NoFault
		}
		process.Kill()
		p.t.Logf("killed at %s %s (lands: %t)", call.Method, call.Path, lands)
		if lands {
			return ReplyReset
		}
		return Reset
	}
	return process
}

// Drain waits until the services have answered every write that was passed on.
func (p *Proxy) Drain() {
	p.t.Helper()
	Eventually(p.t, "no write is in flight", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.writing == 0
	})
}

// admit chooses a request's fault, and returns the late request that it repeats, if any.
func (p *Proxy) admit(call Call, request *http.Request) (fault Fault, late *http.Request, status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls++; p.rule != nil {
		fault = p.rule(call)
	}
	token := request.Header.Get("X-Auth-Token")
	hasNoToken := call.Route == ToKeystone || call.Route == ToSwift && p.project.S3 != nil
	if fault == Expired && hasNoToken { // there a refusal means a wrong password or key
		fault = ServerError
	}
	if fault == Expired && token == "" {
		request.URL.RawQuery = strings.NewReplacer("temp_url_expires=", "temp_url_expires=1", "X-Amz-Signature=", "X-Amz-Signature=0").Replace(request.URL.RawQuery)
	} else if fault == Expired || p.expired[token] {
		p.expired[token] = true
		request.Header.Set("X-Auth-Token", "expired")
	}
	if fault != NoFault {
		p.injected[fault]++
	}
	if call.IsWrite() {
		p.writing++
	}
	key := call.Method + call.Path + string(call.Body)
	late = p.late[key]
	delete(p.late, key)
	if fault == Late {
		p.late[key] = request
	}
	statuses := []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return fault, late, statuses[(p.injected[ServerError]+p.injected[ReplyError])%len(statuses)]
}

func (p *Proxy) serve(route, target string, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	// A service goes on with a request whose client has gone.
	request := r.Clone(context.WithoutCancel(r.Context()))
	request.URL.Scheme, request.URL.Host, request.Host, request.RequestURI, request.Body = "http", target, target, "", http.NoBody
	if p.project.S3 != nil && (route == ToSwift || route == ToSwiftFromNode) {
		request.Host = r.Host // it is signed
	}
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	call := Call{route, r.Method, r.URL.Path, body}
	end := p.begin(call, r.URL.RawQuery)
	fault, late, failure := p.admit(call, request)
	if late != nil {
		p.forward(late)
	}
	var reply *http.Response
	switch fault {
	case NoFault, Expired, ReplyReset, ReplyError, ReplyCut, ReplyStalled:
		reply, body = p.forward(request)
	}
	if call.IsWrite() {
		p.mu.Lock()
		p.writing--
		p.mu.Unlock()
	}
	end()
	switch {
	case fault == ServerError || fault == ReplyError || fault == Late:
		http.Error(w, "injected fault", failure)
	case fault == RateLimited:
		http.Error(w, "injected fault", http.StatusTooManyRequests)
	case fault == Stall || fault == ReplyStalled:
		select {
		case <-r.Context().Done():
		case <-time.After(p.LongestStall):
		}
		resetConnection(w)
	case reply == nil || fault == ReplyReset || fault == ReplyCut && len(body) == 0:
		resetConnection(w)
	default:
		maps.Copy(w.Header(), reply.Header)
		if fault == ReplyCut {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			body = body[:len(body)/2]
		}
		w.WriteHeader(reply.StatusCode)
		_, _ = w.Write(body) // the client may have gone
	}
}

// forward returns nil if the service gave no whole reply.
func (p *Proxy) forward(request *http.Request) (*http.Response, []byte) {
	reply, err := p.transport.RoundTrip(request)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, nil
	}
	reply.Header.Del("Connection")
	return reply, body
}

func resetConnection(w http.ResponseWriter) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = connection.(*net.TCPConn).SetLinger(0)
		_ = connection.Close()
	}
}
