//go:build linux

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// reset, as a fault, drops the connection.
const reset = -1

// channel is a web server that stores what is PUT, and fails on request.
type channel struct {
	t      testing.TB
	server *httptest.Server

	mu       sync.Mutex
	settings *wire.Settings
	objects  map[string][]byte
	faults   map[string]int
	// requests holds "METHOD name" for each request, followed by " 304" if that was its answer.
	requests []string
	// written holds every body that was accepted, by name.
	written map[string][]string
}

func newChannel(t testing.TB) *channel {
	c := &channel{t: t, objects: map[string][]byte{}, faults: map[string]int{}, written: map[string][]string{}}
	c.server = httptest.NewServer(c)
	t.Cleanup(c.server.Close)
	c.settings = &wire.Settings{Format: wire.Format, NodeID: "node-1", PollIntervalMillis: 50, StatusURL: c.url("status")}
	c.publish()
	return c
}

// newNode returns a channel and a host whose agent has not started.
func newNode(t *testing.T) (*channel, *host) {
	t.Parallel()
	c := newChannel(t)
	return c, newHost(t, c.config())
}

func (c *channel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	c.mu.Lock()
	defer c.mu.Unlock()
	name := strings.TrimPrefix(r.URL.Path, "/")
	object, exists := c.objects[name]
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256(object))
	c.requests = append(c.requests, r.Method+" "+name)
	switch fault := c.faults[name]; {
	case fault == reset || err != nil:
		panic(http.ErrAbortHandler)
	case fault != 0:
		w.Header().Set("Location", c.url("document"))
		http.Error(w, r.URL.String(), fault)
	case r.ContentLength < 0:
		c.t.Errorf("%s %s was chunked", r.Method, name)
	case r.Method == http.MethodPut || r.Method == http.MethodPost:
		c.objects[name], c.written[name] = body, append(c.written[name], string(body))
		w.WriteHeader(http.StatusCreated)
	case !exists:
		http.NotFound(w, r)
	case r.Header.Get("If-None-Match") == etag:
		c.requests[len(c.requests)-1] += " 304"
		w.WriteHeader(http.StatusNotModified)
	default:
		w.Header().Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(object))
	}
}

func (c *channel) url(name string) string {
	return c.server.URL + "/" + name + "?temp_url_sig=5ec2e75ec2e7&temp_url_expires=4000000000"
}

func (c *channel) config() string {
	return string(encode(c.t, wire.AgentConfig{
		Collect: wire.CollectConfig{Collectors: []string{"request"}, Request: wire.RequestCollector{MetadataURL: c.url("document")}},
	}))
}

// script returns a run as the provider makes it. Later inputs override earlier ones.
func (c *channel) script(id, text string, inputs ...wire.Input) wire.Config {
	return wire.Config{ID: id, Name: "name-" + id, Group: wire.GroupScript, Config: wire.Quote(text), Inputs: append([]wire.Input{
		wire.TextInput(wire.InputAction, wire.ActionCreate),
		wire.TextInput(wire.InputSignalID, c.url("result/"+id)), wire.TextInput(wire.InputSignalVerb, http.MethodPut),
		wire.TextInput(wire.InputProgressURL, c.url("progress/"+id)), wire.TextInput(wire.InputCancelURL, c.url("cancel/"+id)),
	}, inputs...)}
}

// counted returns a run that adds its id to the host's file "ran".
func (c *channel) counted(id string, inputs ...wire.Input) wire.Config {
	return c.script(id, `echo `+id+` >> "$HOST/ran"`, inputs...)
}

func (c *channel) publish(runs ...wire.Config) {
	c.put("document", encode(c.t, wire.Document{Deployments: runs, Settings: c.settings}))
}

func (c *channel) put(name string, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[name] = data
}

// fail answers requests for an object with a status, or again as usual with 0.
func (c *channel) fail(name string, status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults[name] = status
}

func (c *channel) seen() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

func (c *channel) count(request string) int {
	return len(slices.DeleteFunc(c.seen(), func(seen string) bool { return seen != request }))
}

func (c *channel) awaitMore(request string, more int) {
	c.t.Helper()
	want := c.count(request) + more
	eventually(c.t, request, func() bool { return c.count(request) >= want })
}

func (c *channel) writes(name string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.written[name])
}

// await returns the named object once it has been written and satisfies wanted.
func await[T any](c *channel, name string, wanted func(T) bool) (value T) {
	c.t.Helper()
	eventually(c.t, "the right "+name, func() bool {
		writes := c.writes(name)
		if len(writes) == 0 {
			return false
		}
		value = *new(T)
		must(c.t, json.Unmarshal([]byte(writes[len(writes)-1]), &value))
		return wanted == nil || wanted(value)
	})
	return value
}

func (c *channel) result(id string) wire.Result {
	c.t.Helper()
	return await[wire.Result](c, "result/"+id, nil)
}

func (c *channel) status() wire.Status {
	c.t.Helper()
	return await[wire.Status](c, "status", nil)
}

func encode(t testing.TB, value any) []byte {
	t.Helper()
	data, err := wire.Marshal(value)
	must(t, err)
	return data
}
