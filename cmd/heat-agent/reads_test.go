//go:build linux

package main

import (
	"crypto/ecdh"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// fileRead is a read as the provider makes it, with the key that opens its answer.
type fileRead struct {
	wire.Config
	key *ecdh.PrivateKey
}

func (c *channel) fileRead(id, path string, inputs ...wire.Input) fileRead {
	key, err := ecdh.X25519().GenerateKey(nil)
	must(c.t, err)
	config := c.script(id, "", inputs...)
	config.Delivery = wire.Delivery{
		OneOff: true, StartBy: time.Now().Add(time.Hour), WantedURL: c.url("wanted/" + id),
		Read: &wire.FileRead{Path: path, PublicKey: wire.EncodePublicKey(key.PublicKey())},
	}
	c.put("wanted/"+id, []byte("yes"))
	return fileRead{config, key}
}

func (c *channel) fileContent(read fileRead) string {
	c.t.Helper()
	content, err := read.Delivery.Read.Open(read.key, wire.Text(c.result(read.ID).Outputs[wire.OutputSealedFile]))
	must(c.t, err)
	return string(content)
}

func TestReadsAreAnsweredOnceDuringARun(t *testing.T) {
	c, h := newNode(t)
	h.write("token", "plum-7731")
	h.write("instance-id", "mine")
	long := c.script("long", `echo yes > "$HOST/started"; sleep 600`)
	c.publish(long)
	h.start().awaitFile("started")

	read := c.fileRead("read-1", h.path("token"), wire.TextInput(wire.InputInstanceID, "mine"))
	other := c.fileRead("other", h.path("token"), wire.TextInput(wire.InputInstanceID, "theirs"))
	late, missing := c.fileRead("late", h.path("token")), c.fileRead("missing", h.path("none"))
	late.Delivery.StartBy = time.Now().Add(-time.Minute)
	withdrawn := c.fileRead("withdrawn", h.path("token"))
	c.fail("wanted/withdrawn", http.StatusNotFound)
	c.fail("result/read-1", http.StatusServiceUnavailable)
	c.publish(long, withdrawn.Config, other.Config, late.Config, read.Config, missing.Config)
	contains(t, c.result("missing").Reason, h.path("none")+" does not exist")
	c.awaitMore("PUT result/read-1", 1)
	c.fail("result/read-1", 0)
	equal(t, "the content", c.fileContent(read), "plum-7731")

	c.awaitMore("GET document 304", 2)
	for id, want := range map[string]int{"read-1": 1, "missing": 1, "other": 0, "late": 0, "withdrawn": 0, "long": 0} {
		equal(t, "answers to "+id, len(c.writes("result/"+id)), want)
	}
	h.stop()
	for _, pattern := range []string{"plum-7731", "read-1"} {
		if fileWith(t, h.path("state"), pattern) {
			t.Errorf("the state directory holds %q", pattern)
		}
	}
	if strings.Contains(h.log.String(), "plum-7731") {
		t.Error("the log holds the content")
	}
}

// fileWith reports whether a file in a tree has text in its name or content.
func fileWith(t *testing.T, dir, text string) bool {
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		content, _ := os.ReadFile(path) // a directory has none
		if strings.Contains(entry.Name()+string(content), text) || entry.IsDir() && fileWith(t, path, text) {
			return true
		}
	}
	return false
}

func TestReadsAreAnsweredWithOnceAndBeforeCloudInitEnds(t *testing.T) {
	c, h := newNode(t)
	h.write("token", "plum-7731")
	first, second := c.fileRead("first", h.path("token")), c.fileRead("second", h.path("token"))
	c.publish(first.Config)
	h.once()
	equal(t, "answers", len(c.writes("result/first")), 1)
	equal(t, "the content", c.fileContent(first), "plum-7731")

	c.publish(second.Config)
	h.flags = []string{"--status-only"}
	h.start()
	equal(t, "the content", c.fileContent(second), "plum-7731")
}
