//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// staleReplica stands in front of a channel. It answers a poll with an old document, unless the poll asks all replicas.
type staleReplica struct {
	*channel
	old      []byte
	answered atomic.Int32
}

func (s *staleReplica) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Newest") == "" {
		w.Header().Set("X-Timestamp", "1700000000.00001")
		_, _ = w.Write(s.old)
		s.answered.Add(1)
		return
	}
	w.Header().Set("X-Timestamp", "1700000000.00002")
	s.channel.ServeHTTP(w, r)
}

func TestAnOlderReplicaDoesNotUndoAnUpgrade(t *testing.T) {
	c, h := newNode(t)
	before := *c.settings
	before.Upgrade = &wire.Upgrade{URL: c.url("old-agent"), SHA256: strings.Repeat("0", 64)}
	replica := &staleReplica{channel: c, old: encode(t, wire.Document{Settings: &before})}
	server := httptest.NewServer(replica)
	t.Cleanup(server.Close)
	h.write("etc/heat-agent/config.json", strings.Replace(c.config(), c.server.URL, server.URL, 1))
	h.start()

	eventually(t, "polls of the old replica", func() bool { return replica.answered.Load() >= 3 })
	c.succeed(c.counted("a"))
	equal(t, "downloads of the old agent", c.count("GET old-agent"), 0)
}

func TestWhatSwiftDropsIsSentAgain(t *testing.T) {
	c, h := newNode(t)
	c.fail("status", http.StatusAccepted)
	c.fail("result/a", http.StatusAccepted)
	c.publish(c.counted("a"))
	h.start()
	for _, name := range []string{"status", "result/a"} {
		c.awaitMore("PUT "+name, 2)
		c.fail(name, 0)
	}
	equal(t, "exit code", c.result("a").ExitCode, 0)
	equal(t, "runs", h.read("ran"), "a\n")
}

func TestARunStartsAlthoughADiskOfTheStoreHangs(t *testing.T) {
	const swiftNodeTimeout = 10 * time.Second
	c, h := newNode(t)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(swiftNodeTimeout + 500*time.Millisecond):
			http.NotFound(w, r)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(slow.Close)
	h.start()
	c.succeed(c.counted("a", wire.TextInput(wire.InputCancelURL, slow.URL)))
}
