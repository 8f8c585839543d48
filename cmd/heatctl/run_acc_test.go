//go:build acceptance

package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

func TestAccHeatctlRunBesideAHungDeployment(t *testing.T) {
	t.Parallel()
	i := startIncident(t)
	ofDeployments := i.project.SwiftNames(i.container, channel.RunPrefix) // nobody collects the result of one of them
	sleeping := i.heatctl.Start("run", "web", "--", "sh", "-c", "echo started; exec sleep 6001")
	acctest.Eventually(t, "the first command prints", func() bool { return sleeping.Exited() || sleeping.Output() == "started\n" })
	i.runPassesBytesOn()
	i.runFailsInItsOwnWays()
	i.runThroughAShell()

	sleeping.Interrupt()
	if printed, code := sleeping.Wait(); code != exitInterrupted || printed != "started\nheatctl: interrupted; the command was stopped\n" {
		t.Errorf("after Ctrl-C it ended with %d: %q", code, printed)
	}
	acctest.Lacks(t, i.machine.Shell(`cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`), "sleep 6001")

	i.heatctl.Run(0, "run", "web", "--reason", "ticket 7", "--", "touch", "/var/tmp/release")
	if printed, code := i.apply.Wait(); code != 0 {
		t.Fatalf("the apply beside the commands failed:\n%s", printed)
	}
	history := i.heatctl.Run(0, "history").Stdout
	acctest.Contains(t, history, "command touch", "ticket 7", "cancelled", "failed (194)")
	acctest.Lacks(t, history, "/var/tmp/release", "6001")

	i.machine.Shell("mount -t tmpfs -o ro none /var/lib/heat-agent")
	i.expectRun(acctest.Printed{Stdout: "no disk\n"}, "--", "echo", "no disk")
	i.machine.Shell("umount /var/lib/heat-agent")

	restarted := i.heatctl.Run(exitNotRun, "run", "web", "--", "sh", "-c", "echo once >>/var/tmp/restarts; systemctl restart heat-agent; sleep 600")
	acctest.Contains(t, restarted.Stderr, "the agent was stopped")
	i.expectRun(acctest.Printed{Stdout: "once\n"}, "--", "cat", "/var/tmp/restarts")
	acctest.Eventually(t, "the listing has nothing of a command", func() bool {
		isNew := func(name string) bool { return !slices.Contains(ofDeployments, name) }
		return !slices.ContainsFunc(i.project.SwiftNames(i.container, channel.RunPrefix), isNew)
	})
}

func (i *incident) expectRun(want acctest.Printed, args ...string) {
	i.t.Helper()
	if got := i.heatctl.Try(append([]string{"run", "web"}, args...)...); got != want {
		i.t.Errorf("%q gave %#v, want %#v", args, got, want)
	}
}

func (i *incident) runPassesBytesOn() {
	args := []string{"", "--help", "two words", `"$HOME";*`, "new\nline", "\xff"}
	i.expectRun(acctest.Printed{Stdout: strings.Join(args, "\x00") + "\x00", Stderr: "\x1b[2J\xfe", Code: 194},
		append([]string{"--", "sh", "-c", `printf '%s\0' "$@"; printf '\033[2J\376' >&2; exit 194`, "-"}, args...)...)
	large := i.heatctl.Run(0, "run", "web", "--", "cat", "/var/tmp/large")
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(large.Stdout))); got != i.digest || large.Stderr != "" {
		i.t.Errorf("got %d bytes with the digest %s, and %q", len(large.Stdout), got, large.Stderr)
	}
	i.machine.Shell("useradd --create-home shop")
	i.expectRun(acctest.Printed{Stdout: "shop\n/home/shop\n", Stderr: "x\n"}, "--user", "shop", "--", "sh", "-c", "id -un; pwd; echo x >/dev/stderr")
}

func (i *incident) runFailsInItsOwnWays() {
	i.expectRun(acctest.Printed{Stdout: "so far\n", Stderr: "heatctl: the command timed out after 1s, and was stopped\n", Code: exitTimedOut},
		"--timeout", "1s", "--", "sh", "-c", "echo so far; sleep 600")
	i.expectRun(acctest.Printed{Stderr: "heatctl: user \"nobody-here\" does not exist on this node\n", Code: exitNotRun}, "--user", "nobody-here", "--", "true")
	acctest.Contains(i.t, i.heatctl.Run(127, "run", "web", "--", "df -h").Stderr, `no program "df ..."`, "sh -c")
	i.expectRun(acctest.Printed{Stdout: "late\n"}, "--", "sh", "-c", "(sleep 1; echo late) &")
	i.expectRun(acctest.Printed{}, "--", "sh", "-c", "sleep 20 >/dev/null 2>&1 &")
	acctest.Contains(i.t, i.heatctl.Run(exitNotRun, "run", "web", "--", "sh", "-c", "sleep 20 &").Stderr, "still has its output open")
	acctest.Contains(i.t, i.heatctl.Run(exitNotRun, "run", "web,db-*", "--", "true").Stderr, `"db-*" matches none`)
}

// runThroughAShell gives heatctl a terminal, a reader that leaves, and a full disk.
func (i *incident) runThroughAShell() {
	const script = `"$HEATCTL" run web -- printf 'a\033[2J\033]0;title\007b\n'
		{ "$HEATCTL" run web -- yes; echo "pipe: $?" >&2; } | head -n 1
		"$HEATCTL" run web -- echo lost >/dev/full; echo "disk: $?"`
	heatctl := i.heatctl.Command()
	terminal := exec.Command("script", "-qec", script, "/dev/null")
	terminal.Env = append(heatctl.Env, "SHELL=/bin/sh", "HEATCTL="+heatctl.Path)
	printed, err := terminal.Output()
	acctest.Must(i.t, err)
	acctest.Contains(i.t, string(printed), "ab", "y pipe: 141", "no space left on device disk: 255")
	acctest.Lacks(i.t, string(printed), "\x1b", "title")
}

// startOldAgent starts one that knows no commands.
func startOldAgent(t *testing.T, agentConfig string) {
	dir := t.TempDir()
	agent := filepath.Join(acctest.EarlierRelease(t, releasetest.Release030), "bin", "heat-agent")
	config := filepath.Join(dir, "config.json")
	acctest.Must(t, os.WriteFile(config, []byte(agentConfig), 0o600))
	acctest.StartProcess(t, exec.Command(agent, "run", "--config", config, "--root", dir,
		"--state-dir", filepath.Join(dir, "state"), "--instance-id-file", filepath.Join(dir, "instance-id"), "--reboot-command", "false"))
}

// The machines reach the store at an address of their own, which heatctl is not told.
func TestAccHeatctlRunOnSeveralNodes(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	var results atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.StorePort(t))})
	forward.ErrorLog = log.New(io.Discard, "", 0) // agents hang up at the end
	inside := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "-result") {
			results.Add(1)
		}
		forward.ServeHTTP(reply, request)
	}))
	t.Cleanup(inside.Close)
	w, heatctl := project.Workspace(), project.Heatctl()
	w.Write(project.ProviderWithNodesAt(inside.URL), `
resource "heat_node" "all" {
  for_each      = toset(["web-1", "web-2", "web-3", "unborn"])
  name          = each.key
  poll_interval = "500ms"
}`)
	w.Apply()
	configOf := func(name string) string { return w.Attr(fmt.Sprintf("heat_node.all[%q]", name), "agent_config") }
	for _, name := range []string{"web-1", "web-2", "web-3"} {
		acctest.StartAgent(t, configOf(name), "")
	}
	acctest.Eventually(t, "the agents have reported", func() bool { return strings.Count(heatctl.Run(0, "nodes").Stdout, "never") == 1 })

	all := heatctl.Run(0, "run", "web-*", "--", "sh", "-c", `printf 'one\ntwo'; echo note >&2`)
	if got := strings.Join(slices.Sorted(strings.Lines(all.Stdout)), ""); got != "web-1: one\nweb-1: two\nweb-2: one\nweb-2: two\nweb-3: one\nweb-3: two\n" {
		t.Errorf("the lines are %q", all.Stdout)
	}
	acctest.Contains(t, all.Stderr, "web-2: note", "heatctl: 3 of 3 nodes succeeded")
	if results.Load() < 3 {
		t.Errorf("%d results came by the machines' own address, want 3", results.Load())
	}

	careful := heatctl.Run(1, "run", "web-*", "--batch-size", "1", "--max-failures", "1", "--", "sh", "-c", "echo tried; exit 3")
	if careful.Stdout != "web-1: tried\nweb-2: tried\n" {
		t.Errorf("in batches it printed %q", careful.Stdout)
	}
	acctest.Contains(t, careful.Stderr, "web-2 failed: exit code 3", "not tried: web-3", "0 of 3 nodes succeeded, 2 failed, 1 not tried")

	mixed := heatctl.Run(1, "run", "unborn,web-3", "--", "echo", "ran")
	if mixed.Stdout != "web-3: ran\n" {
		t.Errorf("beside a node with no machine it printed %q", mixed.Stdout)
	}
	acctest.Contains(t, mixed.Stderr, "No agent has ever reported")
}

// No earlier release's agent can be on S3.
func TestAccHeatctlRefusesAnOldAgent(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI)
	project := acctest.NewProject(t)
	heatctl := project.Heatctl()
	startOldAgent(t, project.NewNode("old").AgentConfig)
	acctest.StartAgent(t, project.NewNode("web").AgentConfig, "")
	acctest.Eventually(t, "the agents have reported", func() bool { return !strings.Contains(heatctl.Run(0, "nodes").Stdout, "never") })

	mixed := heatctl.Run(1, "run", "old,web", "--", "echo", "ran")
	if mixed.Stdout != "web: ran\n" {
		t.Errorf("beside an old agent it printed %q", mixed.Stdout)
	}
	acctest.Contains(t, mixed.Stderr, `has version "0.3.0", which lacks heatctl run, so nothing was sent`, "upgrade_agent = true")
	acctest.Contains(t, heatctl.Run(exitNotRun, "run", "old", "--", "true").Stderr, "upgrade_agent = true")
	acctest.Contains(t, heatctl.Run(1, "get", "old:/etc/hostname", "-").Stderr, "lacks heatctl get", "upgrade_agent = true")
}
