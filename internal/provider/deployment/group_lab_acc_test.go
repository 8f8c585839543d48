//go:build acceptance

package deployment_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
)

const groupAddress = "heat_software_deployment_group.app"

// fleetLab is a project with real agents, whose runs note themselves in one file and obey files beside it.
type fleetLab struct {
	*acctest.Workspace
	t       testing.TB
	project *acctest.Project
	nodes   *node.Nodes
	control string
	made    map[string]*node.Node
	agents  map[string]*acctest.Agent
	seen    int
}

func newFleetLab(t testing.TB, labels ...string) *fleetLab {
	project := acctest.NewProject(t)
	lab := &fleetLab{
		Workspace: project.Workspace(), t: t, project: project, nodes: project.Nodes(),
		control: t.TempDir(), made: map[string]*node.Node{}, agents: map[string]*acctest.Agent{},
	}
	for _, label := range labels {
		_, err := lab.nodes.Create(context.Background(), node.Spec{Name: label, PollInterval: "1s"})
		acctest.Must(t, err)
		lab.boot(label, "")
	}
	lab.WriteFile("app.sh", fmt.Sprintf(`#!/bin/sh
cd '%s'
label=$(cat "$deploy_server_id")
echo "$label $deploy_action $release$disk" >> runs
while [ -e "hold-$label" ]; do sleep 0.1; done
if [ -e "fail-$label" ]; then echo "no space on $label" >&2; exit 3; fi
printf %%s "$label-$release" > "$heat_outputs_path.page"
printf token-%%s "of-$label" | tee "$heat_outputs_path.token"
printf %%s "$password" > "password-$label"
`, lab.control))
	lab.WriteFile("config.tf", `
resource "heat_software_config" "app" {
  name    = "app"
  group   = "script"
  config  = file("app.sh")
  inputs  = { release = {}, disk = { default = "", replace_on_change = true }, password = {} }
  outputs = { page = {}, token = { sensitive = true } }
}`)
	return lab
}

// boot gives the node with a name a new machine, as soon as that node exists.
func (l *fleetLab) boot(label, instanceID string) {
	if old := l.agents[label]; old != nil {
		old.Kill()
	}
	acctest.Eventually(l.t, "node "+label+" exists", func() bool {
		l.made[label], _ = l.nodes.Find(context.Background(), label)
		return l.made[label] != nil
	})
	acctest.Must(l.t, os.WriteFile(filepath.Join(l.control, l.made[label].ID), []byte(label), 0o600))
	l.agents[label] = acctest.StartAgent(l.t, l.made[label].AgentConfig, instanceID)
}

// rebuild is boot, and waits until the new machine has reported.
func (l *fleetLab) rebuild(label string) {
	installID := func() string {
		status, err := l.nodes.Status(context.Background(), l.made[label].ID)
		acctest.Must(l.t, err)
		return status.InstallID
	}
	old := installID()
	l.boot(label, "")
	acctest.Eventually(l.t, "the new machine reports", func() bool { return installID() != old })
}

// servers returns the argument for nodes that the lab has made.
func (l *fleetLab) servers(labels ...string) string {
	text := "servers = {\n"
	for _, label := range labels {
		text += fmt.Sprintf("%q = %q\n", label, l.made[label].ID)
	}
	return text + "}"
}

func groupBlock(release int, lines ...string) string {
	return fmt.Sprintf(`
resource "heat_software_deployment_group" "app" {
  name         = "app"
  config_id    = heat_software_config.app.id
  input_values = { release = %d, disk = var.disk }
  %s
}
variable "disk" { default = "" }
`, release, strings.Join(lines, "\n"))
}

// set makes the runs on some servers "hold" or "fail", until undo is called.
func (l *fleetLab) set(behaviour string, labels ...string) (undo func()) {
	for _, label := range labels {
		acctest.Must(l.t, os.WriteFile(filepath.Join(l.control, behaviour+"-"+label), nil, 0o600))
	}
	undo = func() {
		for _, label := range labels {
			_ = os.Remove(filepath.Join(l.control, behaviour+"-"+label))
		}
	}
	l.t.Cleanup(undo)
	return undo
}

func (l *fleetLab) newRuns() []string {
	text, _ := os.ReadFile(filepath.Join(l.control, "runs"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })[l.seen:]
}

// ran fails unless exactly these runs, in any order, have begun since it was last called.
func (l *fleetLab) ran(want ...string) {
	l.t.Helper()
	got := l.newRuns()
	if l.seen += len(got); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		l.t.Fatalf("ran %q, want %q", got, want)
	}
}

// applyUntil starts an apply, and returns it once a run has begun.
func (l *fleetLab) applyUntil(run string) *acctest.Process {
	l.t.Helper()
	apply := l.Start("apply", "-auto-approve")
	acctest.Eventually(l.t, run+" begins", func() bool { return slices.Contains(l.newRuns(), run) || apply.Exited() })
	if apply.Exited() {
		l.t.Fatalf("the apply ended before %s:\n%s", run, apply.Output())
	}
	return apply
}

func (l *fleetLab) expectDeployments(want int) {
	l.t.Helper()
	rows, err := l.project.Heat.ListDeployments(context.Background(), "")
	if acctest.Must(l.t, err); len(rows) != want {
		l.t.Fatalf("Heat has %d deployments, want %d", len(rows), want)
	}
}

func (l *fleetLab) expectUnsaved() {
	l.t.Helper()
	if _, saved := l.State()[groupAddress]; saved {
		l.t.Fatal("an unfinished first rollout is in state")
	}
}
