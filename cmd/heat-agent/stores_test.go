//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// behindCache returns a channel behind a cache that keeps every answer to a GET for ever, whatever a client asks for.
func behindCache(t *testing.T) *channel {
	c := newChannel(t)
	var kept sync.Map
	cache := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stored, found := kept.Load(r.Method + r.URL.String())
		reply, _ := stored.(*httptest.ResponseRecorder)
		if !found || r.Method != http.MethodGet {
			reply = httptest.NewRecorder()
			c.ServeHTTP(reply, r)
			kept.Store(r.Method+r.URL.String(), reply)
		}
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	}))
	t.Cleanup(cache.Close)
	c.server = cache
	return c
}

func TestACacheFreezesNeitherTheDocumentNorACancellation(t *testing.T) {
	t.Parallel()
	c := behindCache(t)
	h := newHost(t, c.config()).start()
	c.status()
	c.publish(c.script("a", `echo started > "$HOST/ran"; sleep 600`))
	h.awaitFile("ran")
	c.put("cancel/a", []byte("{}"))
	equal(t, "the outcome", c.result("a").Outcome, wire.Cancelled)
}

// For a container that was removed, Swift answers 401 and RadosGW 403.
func TestARefusalStartsNoRunAndLosesNoResult(t *testing.T) {
	for _, refusal := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		t.Run(strconv.Itoa(refusal), func(t *testing.T) {
			c, h := newNode(t)
			c.fail("cancel/b", refusal)
			c.fail("result/a", refusal)
			c.publish(c.counted("a"), c.counted("b"))
			h.start()
			c.awaitMore("GET cancel/b", 2)
			c.awaitMore("PUT result/a", 1)
			h.awaitStatus("may have been revoked")
			c.fail("result/a", 0)
			equal(t, "the exit code", c.result("a").ExitCode, 0)
			equal(t, "the runs", h.read("ran"), "a\n")
		})
	}
}

func TestAnUpdateRunsOnlyOnTheDiskThatHadCreate(t *testing.T) {
	c, h := newNode(t)
	h.once()
	c.publish(c.counted("a", wire.TextInput(wire.InputInstallID, "another")), c.counted("b", wire.TextInput(wire.InputInstallID, c.status().InstallID)))
	h.once()
	equal(t, "the outcome", c.result("a").Outcome, wire.Rebuilt)
	equal(t, "the runs", h.read("ran"), "b\n")
}
