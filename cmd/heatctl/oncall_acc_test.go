//go:build acceptance

package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oncall"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// incident is a booted machine with a deployment that has drifted, one that has failed, and one that hangs.
type incident struct {
	t         *testing.T
	project   *acctest.Project
	heatctl   *acctest.Heatctl
	machine   *acctest.Machine
	container string
	// apply waits for the run that hangs, and digest is that of /var/tmp/large.
	apply  *acctest.Process
	digest string
}

const incidentDeployments = `
resource "heat_software_deployment" "page" {
  name           = "page"
  server_id      = heat_node.web.id
  check          = "test ! -e /var/tmp/broken"
  check_interval = "10s"
  script         = "true"
}
resource "heat_software_config" "join" {
  name    = "join"
  config  = "printf pear-4410 >$heat_outputs_path.token; echo made pear-4410; echo no quorum >&2; exit 3"
  outputs = { token = { sensitive = true } }
}
resource "heat_software_deployment" "join" {
  name       = "join"
  server_id  = heat_node.web.id
  config_id  = heat_software_config.join.id
  wait       = false
  depends_on = [heat_software_deployment.page]
}
resource "heat_software_deployment" "shop" {
  name                     = "shop"
  server_id                = heat_node.web.id
  input_values             = { database = "postgres://db.internal" }
  secret_inputs_wo         = { token = "plum-7731" }
  secret_inputs_wo_version = 1
  depends_on               = [heat_software_deployment.join]
  script                   = <<-EOT
    printf '\033[2Jusing %s and %s\n' "$database" "$token"
    touch /var/tmp/hanging
    until test -e /var/tmp/release; do sleep 0.2; done
    echo done
  EOT
}`

func startIncident(t *testing.T) *incident {
	project := acctest.NewProject(t)
	w := project.Workspace()
	web := acctest.NodeWith(`name = "web"`, `poll_interval = "500ms"`, "agent = data.heat_agent.linux.artifact")
	w.Write(web)
	w.Apply()
	i := &incident{t: t, project: project, heatctl: project.Heatctl(), container: "heat-node-" + w.Attr(acctest.WebNode, "id")}
	acctest.Contains(t, i.heatctl.Run(0, "nodes").Stdout, "web never")
	i.machine = acctest.Boot(t, []byte(w.Attr(acctest.WebNode, "user_data")))
	w.Write(web, incidentDeployments)
	i.apply = w.Start("apply", "-auto-approve")
	i.digest = i.machine.Shell(`head -c 21000000 /dev/urandom >/var/tmp/large; sha256sum </var/tmp/large`)[:64]
	acctest.Eventually(t, "the run hangs", func() bool {
		return i.apply.Exited() || i.machine.Shell("ls /var/tmp/hanging 2>/dev/null || true") != ""
	})
	if i.apply.Exited() {
		t.Fatal(i.apply.Output())
	}
	return i
}

func TestAccHeatctlGetLogsAndNodes(t *testing.T) {
	t.Parallel()
	i := startIncident(t)
	i.getBesideTheHungRun()
	i.getOnATerminal()
	i.interruptGet()
	killed := i.startStalledGet()
	acctest.Must(t, killed.Process.Kill())
	_ = killed.Wait() // it was killed
	i.logsAndNodes()  // meanwhile the agent gives the killed one up
	i.expectKilledGetToGo()
	i.killTheAgent()
	acctest.Contains(t, i.heatctl.Run(0, "history").Stdout, "/var/tmp/large", "ticket 7")
}

// transferObjects returns the windows and parts that the store has.
func (i *incident) transferObjects() (names []string) {
	for _, name := range i.project.SwiftNames(i.container, channel.RunPrefix) {
		_, isOfFetch := channel.FetchOf(name)
		if isOfFetch || channel.IsOneOffObject(name) {
			names = append(names, name)
		}
	}
	return names
}

func (i *incident) expectNoTransfer() {
	i.t.Helper()
	acctest.Eventually(i.t, "the listing has nothing of a transfer", func() bool { return len(i.transferObjects()) == 0 })
}

func (i *incident) expectLarge(content []byte) {
	i.t.Helper()
	if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != i.digest {
		i.t.Fatalf("got %d bytes with the digest %s, want %s", len(content), got, i.digest)
	}
}

func (i *incident) getBesideTheHungRun() {
	t, local := i.t, filepath.Join(i.heatctl.Dir, "large")
	acctest.Must(t, os.WriteFile(local, []byte("old"), 0o644))
	if printed := i.heatctl.Run(0, "get", "web:/var/tmp/large", ".", "--reason", "ticket 7"); printed.Stdout+printed.Stderr != "" {
		t.Errorf("with no terminal it printed %+v", printed)
	}
	i.machine.Shell("truncate -s 2049M /var/tmp/huge")
	for path, reason := range map[string]string{"/var/tmp/huge": "the limit is 2 GiB", "/var/tmp/none": "does not exist", "/var/tmp": "is a directory"} {
		acctest.Contains(t, i.heatctl.Run(1, "get", "web:"+path, local).Stderr, "cannot fetch "+path, reason)
	}
	content, err := os.ReadFile(local)
	acctest.Must(t, err)
	i.expectLarge(content)
	info, err := os.Stat(local)
	acctest.Must(t, err)
	entries, err := os.ReadDir(i.heatctl.Dir)
	if err != nil || len(entries) != 1 || info.Mode() != 0o600 {
		t.Errorf("the file has the mode %v, and its directory %v: %v", info.Mode(), entries, err)
	}
	acctest.Contains(t, i.heatctl.Run(0, "get", "web:/proc/meminfo", "-").Stdout, "MemTotal")
	i.expectNoTransfer()
}

func (i *incident) getOnATerminal() {
	i.machine.Shell(`printf 'a\033[2Jb\n' >/var/tmp/colours`)
	heatctl := i.heatctl.Command()
	terminal := exec.Command("script", "-qec", `"$HEATCTL" get web:/var/tmp/colours - && "$HEATCTL" get web:/var/tmp/colours .`, "/dev/null")
	terminal.Dir, terminal.Env = heatctl.Dir, append(heatctl.Env, "SHELL=/bin/sh", "HEATCTL="+heatctl.Path)
	printed, err := terminal.Output()
	acctest.Must(i.t, err)
	acctest.Contains(i.t, string(printed), "ab", "100% [####################] 7 B of 7 B")
	acctest.Lacks(i.t, string(printed), "\x1b")
}

// stalledGet writes /var/tmp/large to a pipe, of which only the first part has been read.
type stalledGet struct {
	*exec.Cmd
	stdout io.ReadCloser
	first  []byte
	stderr strings.Builder
}

// startStalledGet returns once the machine has filled the window.
func (i *incident) startStalledGet() *stalledGet {
	get := &stalledGet{Cmd: i.heatctl.Command("get", "web:/var/tmp/large", "-"), first: make([]byte, wire.PartBytes)}
	var err error
	get.stdout, err = get.StdoutPipe()
	acctest.Must(i.t, err)
	get.Stderr = &get.stderr
	acctest.Must(i.t, get.Start())
	_, err = io.ReadFull(get.stdout, get.first)
	acctest.Must(i.t, err)
	acctest.Eventually(i.t, "the window is full", func() bool {
		return strings.Contains(strings.Join(i.transferObjects(), " "), fmt.Sprint("-part-", wire.WindowParts))
	})
	return get
}

// finish reads the rest, and expects an exit code.
func (get *stalledGet) finish(t *testing.T, wantCode int) (content []byte) {
	t.Helper()
	rest, err := io.ReadAll(get.stdout)
	acctest.Must(t, err)
	_ = get.Wait() // the exit code says it
	if get.ProcessState.ExitCode() != wantCode {
		t.Fatalf("heatctl ended with %v, want %d: %s", get.ProcessState, wantCode, get.stderr.String())
	}
	return append(get.first, rest...)
}

func (i *incident) interruptGet() {
	get := i.startStalledGet()
	acctest.Must(i.t, get.Process.Signal(os.Interrupt))
	i.expectNoTransfer() // although nobody reads its pipe
	get.finish(i.t, exitInterrupted)

	get = i.startStalledGet()
	acctest.Must(i.t, get.stdout.Close()) // as head does
	_ = get.Wait()
	if get.ProcessState.ExitCode() != exitClosedPipe || get.stderr.Len() > 0 {
		i.t.Errorf("at a closed pipe heatctl ended with %v: %s", get.ProcessState, get.stderr.String())
	}
	i.expectNoTransfer()

	get = i.startStalledGet()
	i.machine.Shell("echo more >>/var/tmp/large")
	i.expectLarge(get.finish(i.t, 0))
}

func (i *incident) overview() oncall.Overview {
	var all []oncall.Overview
	acctest.Must(i.t, json.Unmarshal([]byte(i.heatctl.Run(0, "nodes", "w*", "--format", "json").Stdout), &all))
	return all[0]
}

func (i *incident) logsAndNodes() {
	t := i.t
	const firstLine = "using ${database} and ***\n"
	running := i.heatctl.Run(0, "logs", "web")
	failed := i.heatctl.Run(0, "logs", "web", "join")
	if running.Stdout != firstLine || failed.Stdout != "made (sensitive)\nno quorum\n" {
		t.Errorf("the logs are %+v and %+v", running, failed)
	}
	acctest.Contains(t, running.Stderr, `CREATE of deployment "shop" has been running since`)
	acctest.Contains(t, failed.Stderr, "failed: Exited with code 3")
	acctest.Contains(t, i.heatctl.Run(0, "nodes").Stdout, "NAME LAST REPORT AGENT FIRST BOOT RUNNING FAILED DRIFTED web", "done shop join -")
	acctest.Contains(t, i.heatctl.Run(1, "nodes", "db-*").Stderr, "matches none")

	follower := i.heatctl.Start("logs", "web", "--follow")
	acctest.Eventually(t, "the follower has the first line", func() bool { return strings.Contains(follower.Output(), firstLine) })
	i.machine.Shell("touch /var/tmp/release")
	printed, code := follower.Wait()
	if code != 0 || !strings.HasSuffix(printed, ".\n"+firstLine+"done\nheatctl: CREATE of deployment \"shop\" succeeded.\n") {
		t.Errorf("the follower ended with %d:\n%s", code, printed)
	}
	if printed, code := i.apply.Wait(); code != 0 {
		t.Fatalf("the apply that was watched failed:\n%s", printed)
	}
	if recorded := i.heatctl.Run(0, "logs", "web"); recorded.Stdout != firstLine+"done\n" {
		t.Errorf("the recorded log is %+v", recorded)
	}
	i.machine.Shell("touch /var/tmp/broken")
	acctest.Eventually(t, "the drift shows", func() bool { return fmt.Sprint(i.overview().Drifted) == "[page]" })
}

func (i *incident) expectKilledGetToGo() {
	acctest.Eventually(i.t, "the agent has emptied the parts", func() bool {
		for _, name := range i.transferObjects() {
			object, err := i.project.Objects.Get(i.t.Context(), i.container, name, wire.MaxSealedPartBytes)
			if strings.Contains(name, "-part-") && (err != nil || len(object.Body) > 0) {
				return false
			}
		}
		return true
	})
	acctest.Eventually(i.t, "a later run has removed the rest", func() bool {
		i.heatctl.Run(0, "get", "web:/etc/hostname", "-")
		return len(i.transferObjects()) == 0
	})
}

func (i *incident) killTheAgent() {
	get := i.startStalledGet()
	i.machine.Shell("systemctl kill --signal KILL heat-agent")
	get.finish(i.t, exitFailed)
	acctest.Contains(i.t, get.stderr.String(), "the agent was restarted during the transfer")
	i.expectNoTransfer()
}
