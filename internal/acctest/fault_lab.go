package acctest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
)

// FaultLab is a project behind a proxy, with real agents that note each run in a ledger.
type FaultLab struct {
	*Workspace
	T       *testing.T
	Project *Project
	Proxy   *Proxy
	Ledger  string
	// Unbooted names the nodes that get an agent once they exist. None gets a second, so a twin would never answer.
	Unbooted []string
}

func NewFaultLab(t *testing.T, nodes ...string) *FaultLab {
	project := NewProject(t)
	return &FaultLab{NewWorkspace(t), t, project, project.NewProxy(), filepath.Join(t.TempDir(), "ledger"), slices.Clone(nodes)}
}

func (l *FaultLab) BootNodes() {
	l.T.Helper()
	nodes := node.New(l.Project.Cloud, l.Project.Heat, l.Project.Swift, "")
	l.Unbooted = slices.DeleteFunc(l.Unbooted, func(name string) bool {
		found, err := nodes.Find(context.Background(), name)
		if errors.Is(err, node.ErrGone) {
			return false
		}
		Must(l.T, err)
		if nodes.CheckKey(context.Background(), found) != nil {
			return false // an agent that is refused backs off
		}
		StartAgent(l.T, found.AgentConfig, "")
		return true
	})
}

// Finish boots nodes while Terraform runs, and returns its output and exit code.
func (l *FaultLab) Finish(terraform *Process) (string, int) {
	l.T.Helper()
	for deadline := time.Now().Add(3 * time.Minute); len(l.Unbooted) > 0 && !terraform.Exited() && time.Now().Before(deadline); {
		time.Sleep(300 * time.Millisecond)
		l.BootNodes()
	}
	defer l.Proxy.Settle()
	return terraform.Wait()
}

func (l *FaultLab) MustFinish(command string) string {
	l.T.Helper()
	printed, code := l.Finish(l.Start(command, "-auto-approve"))
	if code != 0 {
		l.T.Fatal(printed)
	}
	return printed
}

func (l *FaultLab) NoteScript() string {
	return fmt.Sprintf(`#!/bin/sh
echo "$deploy_resource_name $deploy_action $value" >>'%s'
printf %%s "$value" >"$heat_outputs_path.seen"
`, l.Ledger)
}

func (l *FaultLab) NoteConfig(version int) string {
	return fmt.Sprintf(`
resource "heat_software_config" "note" {
  name    = "note"
  config  = %q
  inputs  = { value = {}, token = {} }
  outputs = { seen = {} }
}
`, fmt.Sprint(l.NoteScript(), "# version ", version))
}

func (l *FaultLab) Runs() []string {
	noted, _ := os.ReadFile(l.Ledger) // missing before the first run
	return slices.Sorted(strings.FieldsFuncSeq(string(noted), func(r rune) bool { return r == '\n' }))
}

func (l *FaultLab) AwaitRun(run string) {
	l.T.Helper()
	Eventually(l.T, "the ledger has "+run, func() bool {
		l.BootNodes()
		return slices.Contains(l.Runs(), run)
	})
}

// ExpectRuns fails unless exactly these runs have started, in any order.
func (l *FaultLab) ExpectRuns(want ...string) {
	l.T.Helper()
	if got := l.Runs(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		l.T.Fatalf("the runs were %q, want %q", got, want)
	}
}
