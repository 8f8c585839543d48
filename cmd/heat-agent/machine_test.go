//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"strings"
	"testing"
)

func TestOnlyAShutdownThatWasScheduledBeforeTheStartHoldsRunsBack(t *testing.T) {
	const schedule, reboot = "run/systemd/shutdown/scheduled", "USEC=1\nMODE=reboot\n"
	c, h := newNode(t)
	h.write(schedule, reboot)
	c.publish(c.counted("a"))
	h.start().awaitStatus("before the reboot that is scheduled")
	c.awaitMore("GET document 304", 2)
	equal(t, "runs", h.read("ran"), "")

	must(t, os.Remove(h.path(schedule)))
	c.result("a")
	h.write(schedule, reboot)
	c.publish(c.counted("b"))
	c.result("b")
}

func TestStatusOnlyReportsAndRunsNothing(t *testing.T) {
	c, h := newNode(t)
	h.flags = []string{"--status-only"}
	c.publish(c.counted("a"))
	h.start()
	c.status()
	c.awaitMore("GET document 304", 2)
	equal(t, "runs", h.read("ran"), "")
}

func TestTheConfigurationsEnvironmentServesTheAgentAndItsScripts(t *testing.T) {
	c := newChannel(t)
	direct := strings.Split(c.url("document"), "/")[2]
	proxy := httptest.NewServer(&httputil.ReverseProxy{Director: func(r *http.Request) { r.URL.Host = direct }})
	defer proxy.Close()
	h := newHost(t, `{"os-collect-config": {"request": {"metadata_url": "`+strings.Replace(c.url("document"), direct, "store.test", 1)+`"}},
		"heat-agent": {"environment": {"http_proxy": "`+proxy.URL+`", "A": "node"}}}`)
	h.write("etc/environment", "A=file\nB=file\nC=file\n")
	c.publish(c.script("first", `echo $A $B; echo B=later >"$HOST/etc/environment"`), c.script("second", "echo $B $C"))
	h.once()
	equal(t, "output", c.result("first").Stdout+c.result("second").Stdout, "node file\nlater\n")
}
