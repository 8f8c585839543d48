//go:build acceptance

package deployment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

const (
	releaseNodes, releaseBatch     = 20, 5
	releaseFiles, releaseFileBytes = 50, 4000
	// releaseGap is the time since the last release, within that for which agents poll faster.
	releaseGap = 20 * time.Second
)

// BenchmarkReleaseAgainstAnsible changes every file of a directory on every node, a batch at a time. Each node is
// drained and enabled on a balancer, and runs one handler. It then asks each tool what is left to do.
func BenchmarkReleaseAgainstAnsible(b *testing.B) {
	race := &releaseRace{Workspace: acctest.NewProject(b).Workspace(), b: b, ledger: filepath.Join(b.TempDir(), "ledger")}
	release, plan := race.timeProvider()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(release, "release-s")
	b.ReportMetric(plan, "plan-s")
	server := acctest.StartSSHServer(b)
	for _, module := range []string{"copy", "synchronize"} {
		play, check := race.timeAnsible(server, module)
		b.ReportMetric(play, module+"-s")
		b.ReportMetric(check, module+"-check-s")
		b.ReportMetric(release/play, "release/"+module)
		b.ReportMetric(plan/check, "plan/"+module+"-check")
	}
}

type releaseRace struct {
	*acctest.Workspace
	b       *testing.B
	ledger  string
	edition int
}

// timeProvider has the nodes in state, so that a plan refreshes them too.
func (r *releaseRace) timeProvider() (release, plan float64) {
	r.Write(fmt.Sprintf("resource \"heat_node\" \"n\" {\ncount = %d\nname = \"n${count.index}\"\n}", 1+releaseNodes))
	r.Apply()
	var agents []*acctest.Agent
	var installed []string
	for i := range 1 + releaseNodes {
		agent := acctest.StartAgent(r.b, r.Attr(fmt.Sprintf("heat_node.n[%d]", i), "agent_config"), "")
		defer agent.Kill() // their polls must not slow the baselines
		agents = append(agents, agent)
	}
	for _, agent := range agents[1:] {
		installed = append(installed, filepath.Join(agent.Dir, "shop"))
	}
	r.WriteFile("group.tf", fmt.Sprintf(`
resource "heat_software_deployment_group" "shop" {
  name        = "shop"
  servers     = { for node in slice(heat_node.n, 1, length(heat_node.n)) : node.name => node.id }
  batch_size  = %d
  before_each = { server_id = heat_node.n[0].id, script = %q }
  after_each  = { server_id = heat_node.n[0].id, script = %q }
  files       = { "%s/shop" = { source = "dist", on_change = %q } }
}`, releaseBatch, r.note("drain"), r.note("enable"), acctest.AgentsOwnDir, r.note("restart")))
	r.build()
	r.Apply()
	r.build()
	time.Sleep(releaseGap)
	release = seconds(func() { r.Apply() })
	r.expectReleased(installed)
	return release, seconds(r.PlanIsEmpty)
}

func (r *releaseRace) timeAnsible(server *acctest.SSHServer, module string) (play, check float64) {
	root := r.b.TempDir()
	var installed []string
	for i := range releaseNodes {
		dir := filepath.Join(root, fmt.Sprint("host", i))
		acctest.Must(r.b, os.CopyFS(dir, os.DirFS(filepath.Join(r.Dir, "dist")))) // the release before
		installed = append(installed, dir)
	}
	paths := fmt.Sprintf(`src: "%s/dist/", dest: "%s/{{ inventory_hostname }}/"`, r.Dir, root)
	tasks := map[string]string{
		"copy": fmt.Sprintf("copy: {%s}", paths),
		// It would copy without SSH if it took the host for this machine.
		"synchronize": fmt.Sprintf(`ansible.posix.synchronize: {%s, use_ssh_args: true, checksum: true, times: false}
      register: sent
      failed_when: sent.rc != 0 or '127.0.0.1:' not in sent.cmd`, paths),
	}
	playbook := fmt.Sprintf(`
- hosts: hosts
  serial: %d
  tasks:
    - shell: %s
      delegate_to: balancer
    - %s
      notify: restart
    - meta: flush_handlers
    - shell: %s
      delegate_to: balancer
  handlers:
    - name: restart
      shell: %s
`, releaseBatch, r.note("drain"), tasks[module], r.note("enable"), r.note("restart"))
	r.build()
	play = seconds(func() { server.Play(releaseNodes, playbook) })
	r.expectReleased(installed)

	var printed string
	check = seconds(func() { printed = server.Play(releaseNodes, playbook, "--check") })
	if strings.Count(printed, " changed=0 ") != releaseNodes {
		r.b.Fatalf("the check found changes:\n%s", printed)
	}
	return play, check
}

func (r *releaseRace) note(word string) string { return fmt.Sprintf("echo %s >>%s", word, r.ledger) }

// build gives every file new content, and empties the ledger.
func (r *releaseRace) build() {
	r.edition++
	for i := range releaseFiles {
		r.WriteFile(fmt.Sprint("dist/file", i), r.content(i))
		acctest.Must(r.b, os.Chmod(filepath.Join(r.Dir, fmt.Sprint("dist/file", i)), 0o644))
	}
	acctest.Must(r.b, os.Chmod(filepath.Join(r.Dir, "dist"), 0o755))
	acctest.Must(r.b, os.WriteFile(r.ledger, nil, 0o600))
}

func (r *releaseRace) content(file int) string {
	line := fmt.Sprintf("edition %d of file %d\n", r.edition, file)
	return strings.Repeat(line, releaseFileBytes/len(line))
}

// expectReleased wants the latest files in each directory, and each step and the handler once for each node.
func (r *releaseRace) expectReleased(dirs []string) {
	r.b.Helper()
	for _, dir := range dirs {
		for i := range releaseFiles {
			content, err := os.ReadFile(filepath.Join(dir, fmt.Sprint("file", i)))
			if string(content) != r.content(i) {
				r.b.Fatalf("%s lacks the new file %d (%v)", dir, i, err)
			}
		}
	}
	noted, err := os.ReadFile(r.ledger)
	acctest.Must(r.b, err)
	for _, word := range []string{"drain", "restart", "enable"} {
		if got := strings.Count(string(noted), word); got != releaseNodes {
			r.b.Fatalf("%s ran %d times, want %d", word, got, releaseNodes)
		}
	}
}
