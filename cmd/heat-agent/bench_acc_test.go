//go:build linux && acceptance

package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const megabyte = 1e6

// residentMB returns a figure of a process's memory: VmRSS for now, or VmHWM for its peak.
func residentMB(b *testing.B, pid int, figure string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	must(b, err)
	return kibibytes * 1024 / megabyte
}

func reportAtMost(b *testing.B, value, limit float64, unit string) {
	if b.ReportMetric(value, unit); value > limit {
		b.Errorf("%.2f %s is over the limit of %g", value, unit, limit)
	}
}

func releaseHost(b *testing.B, c *channel) *host {
	h := newHost(b, c.config())
	h.binary = acctest.Binary(b, "heat-agent")
	return h
}

func BenchmarkAgentSize(b *testing.B) {
	binary, err := os.ReadFile(acctest.Binary(b, "heat-agent"))
	must(b, err)
	var packed bytes.Buffer
	for b.Loop() {
		packed.Reset()
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write(binary)
		must(b, err)
		must(b, writer.Close())
	}
	b.ReportMetric(float64(len(binary))/(1<<20), "MiB")
	reportAtMost(b, float64(packed.Len())/(1<<20), 4, "MiB-gzipped")
}

// BenchmarkIdleAgent measures each agent after one run and 1000 polls, by when its heap has settled.
func BenchmarkIdleAgent(b *testing.B) {
	const polls = 1000
	measure := func(b *testing.B, start func(*channel) (pid int)) (megabytes, requests float64) {
		for b.Loop() {
			c := newChannel(b)
			c.publish(c.script("a", "#!/bin/sh\necho hello"))
			pid := start(c)
			c.result("a")
			time.Sleep(time.Second)
			idleFrom := len(c.seen())
			var idle []string
			gets := 0
			for gets < polls {
				time.Sleep(time.Second)
				megabytes = max(megabytes, residentMB(b, pid, "VmRSS"))
				idle = c.seen()[idleFrom:]
				gets = len(slices.DeleteFunc(slices.Clone(idle), func(request string) bool { return !strings.HasPrefix(request, "GET document") }))
			}
			requests = float64(len(idle)) / float64(gets)
		}
		b.ReportMetric(0, "ns/op")
		return megabytes, requests
	}
	b.Run("heat-agent", func(b *testing.B) {
		megabytes, requests := measure(b, func(c *channel) int { return releaseHost(b, c).start().agent.Process.Pid })
		reportAtMost(b, megabytes, 15, "MB-resident")
		reportAtMost(b, requests, 1.01, "requests/poll") // a Status may fall in the window
	})
	b.Run("os-collect-config", func(b *testing.B) {
		megabytes, requests := measure(b, func(c *channel) int {
			return acctest.StartStockAgent(b, c.url("document"), 20*time.Millisecond).PID()
		})
		b.ReportMetric(megabytes, "MB-resident")
		b.ReportMetric(requests, "requests/poll")
	})
}

// BenchmarkAgentWhileAScriptPrints has no baseline: what reads a script's output there is heat-config's hook, which Debian lacks.
func BenchmarkAgentWhileAScriptPrints(b *testing.B) {
	for name, script := range map[string]string{
		"text":   `yes 'Setting up something (1.2.3) ...' | head -c 1000000000`,
		"binary": `head -c 500000000 /dev/zero; head -c 500000000 /dev/zero >&2`, // JSON spells each byte in six
		"random": `head -c 100000000 /dev/urandom >&2; head -c 900000000 /dev/urandom`,
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(1e9)
			var peak float64
			for b.Loop() {
				c := newChannel(b)
				c.publish(c.script("loud", script))
				h := releaseHost(b, c).start()
				equal(b, "the output was cut", strings.HasPrefix(c.result("loud").Stdout, wire.CutNotice), true)
				peak = max(peak, residentMB(b, h.agent.Process.Pid, "VmHWM"))
				h.stop()
			}
			reportAtMost(b, peak, 30, "MB-peak")
		})
	}
}

// BenchmarkAgentChain measures what polling adds to each link of a chain, at the default intervals,
// when the next run appears 0.3 to 1 s after the last result.
func BenchmarkAgentChain(b *testing.B) {
	const links = 4
	for name, start := range map[string]func(*testing.B, *channel){
		"heat-agent":        func(b *testing.B, c *channel) { releaseHost(b, c).start() },
		"os-collect-config": func(b *testing.B, c *channel) { acctest.StartStockAgent(b, c.url("document"), 0) },
	} {
		b.Run(name, func(b *testing.B) {
			var waited time.Duration
			for b.Loop() {
				c := newChannel(b)
				c.settings.PollIntervalMillis = 0
				c.publish(c.script("first", "#!/bin/sh"))
				start(b, c)
				c.result("first")
				for link := range links {
					time.Sleep(300*time.Millisecond + time.Duration(link)*700*time.Millisecond/(links-1))
					id, published := fmt.Sprint(link), time.Now()
					c.publish(c.script(id, "#!/bin/sh"))
					for len(c.writes("result/"+id)) == 0 && time.Since(published) < patience {
						time.Sleep(2 * time.Millisecond)
					}
					waited += time.Since(published)
					c.result(id)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(waited.Seconds()/float64(links*b.N), "s/link")
		})
	}
}
