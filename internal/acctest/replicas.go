package acctest

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// Replicas is a Swift cluster that one project has to itself, so that its test can break it.
// Its servers are 0, 1 and 2. Each holds one replica of every account, container and object, and has a disk for handoffs.
// Replication is held back: it happens only in Replicate.
type Replicas struct {
	t   testing.TB
	url string
}

// OwnReplicas moves the project to a new, empty cluster at the same address, until the test ends. Call it before
// the project uses the object store. It skips the test on any cloud but "replicated".
func (p *Project) OwnReplicas() *Replicas {
	p.t.Helper()
	Needs(p.t, ReplicatedSwift)
	r := &Replicas{p.t, fmt.Sprintf("http://127.0.0.1:%d/lab/AUTH_%s", StorePort(p.t), p.ID)}
	p.t.Cleanup(func() { r.send(http.MethodDelete, r.url) })
	r.send(http.MethodPut, r.url)
	return r
}

// Stop makes a server refuse connections.
func (r *Replicas) Stop(server int) { r.command("stop/%d", server) }

// Hang makes a server take requests and answer none. The proxy gives each up after Swift's 10 seconds.
func (r *Replicas) Hang(server int) { r.command("hang/%d", server) }

// Start undoes Stop and Hang. The server has what it had before, however old that is by now.
func (r *Replicas) Start(server int) { r.command("start/%d", server) }

// Blank gives a server empty disks.
func (r *Replicas) Blank(server int) { r.command("blank/%d", server) }

// HoldListings keeps each later write or delete of an object out of its container's listing.
func (r *Replicas) HoldListings() { r.command("listings/held") }

// ReleaseListings undoes HoldListings. What the listings have missed reaches them in Replicate.
func (r *Replicas) ReleaseListings() { r.command("listings/updated") }

// HoldCache keeps what the proxy remembers of accounts and containers as it is, until that expires.
func (r *Replicas) HoldCache() { r.command("cache/held") }

// ReleaseCache undoes HoldCache.
func (r *Replicas) ReleaseCache() { r.command("cache/updated") }

// SkewClock sets the proxy's clock ahead, or behind if negative, for the objects that are written with a token.
func (r *Replicas) SkewClock(ahead time.Duration) { r.command("clock/%f", ahead.Seconds()) }

// Replicate runs Swift's replicators and its object updater once, on each server that answers.
func (r *Replicas) Replicate() { r.command("replicate") }

func (r *Replicas) command(format string, args ...any) {
	r.t.Helper()
	r.send(http.MethodPost, r.url+"/"+fmt.Sprintf(format, args...))
}

func (r *Replicas) send(method, target string) {
	r.t.Helper()
	request, err := http.NewRequest(method, target, http.NoBody)
	Must(r.t, err)
	client := http.Client{Timeout: patience}
	response, err := client.Do(request)
	Must(r.t, err)
	Must(r.t, response.Body.Close())
	if response.StatusCode != http.StatusNoContent {
		r.t.Fatalf("%s %s: %s; see log/swift-replicated.log in the lab", method, target, response.Status)
	}
}
