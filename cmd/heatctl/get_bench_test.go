//go:build acceptance

package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// BenchmarkGetAgainstSCP fetches random bytes from an agent that is a local process, and from sshd on loopback.
// The memory of scp is that of its largest process on the receiving side.
func BenchmarkGetAgainstSCP(b *testing.B) {
	project, server := acctest.NewProject(b), acctest.StartSSHServer(b)
	web, heatctl := project.NewNode("web"), project.Heatctl()
	for _, megabytes := range []int64{20, 200} {
		b.Run(fmt.Sprint(megabytes, "-MB"), func(b *testing.B) {
			agent, dir := acctest.StartAgent(b, web.AgentConfig, ""), b.TempDir()
			source, local := filepath.Join(dir, "source"), filepath.Join(dir, "local")
			writeRandom(b, source, megabytes*1e6)
			heatctl.Run(0, "get", "web:/proc/version", "-") // the agent has started
			var get, scp transferCost
			for b.Loop() {
				get.add(b, heatctl.Command("get", "web:"+source, local), source, local)
				scp.add(b, exec.Command("scp", append(server.Options(), "-q", "127.0.0.1:"+source, local)...), source, local)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(get.took.Seconds()/float64(b.N), "get-s")
			b.ReportMetric(scp.took.Seconds()/float64(b.N), "scp-s")
			b.ReportMetric(get.peakMiB, "get-MiB")
			b.ReportMetric(peakMiBOf(b, agent.PID()), "agent-MiB")
			b.ReportMetric(scp.peakMiB, "scp-MiB")
		})
	}
}

func writeRandom(b *testing.B, path string, size int64) {
	file, err := os.Create(path)
	acctest.Must(b, err)
	_, err = io.CopyN(file, rand.Reader, size)
	acctest.Must(b, err)
	acctest.Must(b, file.Close())
}

type transferCost struct {
	took    time.Duration
	peakMiB float64
}

// add has GNU time start the command, since the kernel counts this process's own memory for a child of its own.
func (c *transferCost) add(b *testing.B, command *exec.Cmd, source, local string) {
	timed := exec.Command("/usr/bin/time", append([]string{"--format", "VmHWM: %M", command.Path}, command.Args[1:]...)...)
	timed.Env = command.Env
	began := time.Now()
	printed, err := timed.CombinedOutput()
	c.took += time.Since(began)
	if err != nil {
		b.Fatalf("%s: %v\n%s", command, err, printed)
	}
	c.peakMiB = max(c.peakMiB, peakMiBIn(b, printed))
	acctest.Must(b, exec.Command("cmp", source, local).Run())
	acctest.Must(b, os.Remove(local))
}

func peakMiBOf(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	acctest.Must(b, err)
	return peakMiBIn(b, status)
}

func peakMiBIn(b *testing.B, text []byte) float64 {
	found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(text)
	if found == nil {
		b.Fatalf("no peak of memory in:\n%s", text)
	}
	kibibytes, err := strconv.ParseFloat(string(found[1]), 64)
	acctest.Must(b, err)
	return kibibytes / 1024
}
