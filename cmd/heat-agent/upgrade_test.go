//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func digest(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

// newUpgradable returns a node with a binary of its own, and that binary.
func newUpgradable(t *testing.T) (*channel, *host, string) {
	c, h := newNode(t)
	old, err := os.ReadFile(h.binary)
	must(t, err)
	h.binary = h.path("heat-agent")
	// A fork by another test would hold the file open for writing, and it could not be started.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(h.binary, old, 0o700))
	return c, h, string(old)
}

func (c *channel) offer(binary, sha256 string, runs ...wire.Config) {
	c.put("agents/"+sha256, []byte(binary))
	c.settings.Upgrade = &wire.Upgrade{URL: c.url("agents/" + sha256), SHA256: sha256}
	c.publish(runs...)
}

func TestUpgradeBetweenRuns(t *testing.T) {
	c, h, old := newUpgradable(t)
	c.publish(c.script("long", `echo > "$HOST/started"; until [ -e "$HOST/go" ]; do sleep 0.05; done`))
	h.start().awaitFile("started")
	before, newer := c.status(), old+"newer"
	c.fail("agents/"+digest(newer), http.StatusServiceUnavailable)
	c.offer(newer, digest(newer))
	h.write("go", "")
	equal(t, "exit code of the run", c.result("long").ExitCode, 0)
	eventually(t, "a download", func() bool { return c.count("GET agents/"+digest(newer)) > 0 })
	c.fail("agents/"+digest(newer), 0)

	after := await(c, "status", func(s wire.Status) bool { return s.AgentSHA256 == digest(newer) })
	equal(t, "identity", after.InstallID+after.PublicKey+after.UpgradeError, before.InstallID+before.PublicKey)
	c.publish(c.script("after", `echo $PPID`))
	equal(t, "process", c.result("after").Stdout, fmt.Sprintln(h.agent.Process.Pid))
	equal(t, "binary", digest(h.read("heat-agent")), digest(newer))
	leftovers, _ := filepath.Glob(h.binary + ".*")
	equal(t, "leftovers", len(leftovers), 0)
}

func TestABadUpgradeKeepsTheOldAgent(t *testing.T) {
	c, h, old := newUpgradable(t)
	h.start()
	for i, bad := range []struct{ binary, sha256, why string }{
		{"tampered", digest("original"), "the download has the digest " + digest("tampered")},
		{"\x7fELF for another machine", "", "exec format error"},
		{"#!/bin/sh\necho too old a kernel; exit 1", "", "too old a kernel"},
		{"#!/bin/sh\n", "", "did not say that it is ready"},
	} {
		if bad.sha256 == "" {
			bad.sha256 = digest(bad.binary)
		}
		id := fmt.Sprint("run", i)
		c.offer(bad.binary, bad.sha256, c.counted(id))
		status := await(c, "status", func(s wire.Status) bool { return s.FailedUpgrade == bad.sha256 })
		contains(t, status.UpgradeError, bad.why)
		equal(t, "exit code of a run", c.result(id).ExitCode, 0)
		equal(t, "downloads", c.count("GET agents/"+bad.sha256), 1)
	}
	equal(t, "binary", digest(h.read("heat-agent")), digest(old))
	c.offer(old, digest(old))
	await(c, "status", func(s wire.Status) bool { return s.FailedUpgrade == "" && s.UpgradeError == "" })
}

func TestAFailedUpgradeIsTriedAtOnceFromAnotherURL(t *testing.T) {
	c, h, old := newUpgradable(t)
	newer := old + "newer"
	h.write("state/upgrade.json", fmt.Sprintf(`{"format":1,"failed":%q,"error":"404","failures":9,"retry_at":"2100-01-01T00:00:00Z"}`, digest(newer)))
	c.settings.Upgrade = &wire.Upgrade{URL: c.url("agents/wrong"), SHA256: digest(newer)}
	c.publish()
	h.start()
	await(c, "status", func(s wire.Status) bool { return s.FailedUpgrade == digest(newer) })
	equal(t, "downloads during the pause", c.count("GET agents/wrong"), 0)
	c.offer(newer, digest(newer))
	await(c, "status", func(s wire.Status) bool { return s.AgentSHA256 == digest(newer) })
}

func TestANewAgentThatKeepsDyingGivesWayToTheOld(t *testing.T) {
	c, h, old := newUpgradable(t)
	newer := old + "newer"
	h.start()
	c.status()
	c.fail("status", http.StatusServiceUnavailable)
	c.offer(newer, digest(newer))
	for starts := 1; starts <= 3; starts++ {
		eventually(t, "the new agent's start", func() bool {
			return h.read("state/upgrade.json") == fmt.Sprintf(`{"format":1,"trial":%q,"starts":%d}`, digest(newer), starts)
		})
		h.kill()
		h.start()
	}
	eventually(t, "the old binary", func() bool { return len(h.read("heat-agent")) == len(old) })
	c.fail("status", 0)
	status := await(c, "status", func(s wire.Status) bool { return s.FailedUpgrade == digest(newer) })
	equal(t, "agent", status.AgentSHA256, digest(old))
	contains(t, status.UpgradeError, "started 3 times without reporting")
}
