package acctest

import (
	"slices"
	"time"
)

// Exchange is a request that a Proxy has answered.
type Exchange struct {
	Call
	Query        string
	Began, Ended time.Time
}

// Delay holds back each request on these routes from now on.
func (p *Proxy) Delay(delay time.Duration, routes ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, route := range routes {
		p.delays[route] = delay
	}
}

// Trace returns the requests that were answered while work ran, in the order in which they began.
func (p *Proxy) Trace(work func()) []Exchange {
	p.mu.Lock()
	p.trace = []Exchange{}
	p.mu.Unlock()
	work()
	p.mu.Lock()
	defer p.mu.Unlock()
	trace := p.trace
	p.trace = nil
	slices.SortFunc(trace, func(a, b Exchange) int { return a.Began.Compare(b.Began) })
	return trace
}

// begin delays a request, and returns what to call just before it is answered.
func (p *Proxy) begin(call Call, query string) (end func()) {
	began := time.Now()
	p.mu.Lock()
	delay := p.delays[call.Route]
	p.mu.Unlock()
	time.Sleep(delay)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.trace != nil {
			p.trace = append(p.trace, Exchange{call, query, began, time.Now()})
		}
	}
}

// LongestChain returns the most requests of which each began after the one before had ended.
func LongestChain(trace []Exchange) (length int) {
	var last time.Time
	for _, exchange := range slices.SortedFunc(slices.Values(trace), func(a, b Exchange) int { return a.Ended.Compare(b.Ended) }) {
		if exchange.Began.After(last) {
			length, last = length+1, exchange.Ended
		}
	}
	return length
}
