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

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
)

// FaultLab is a project behind a proxy, with real agents whose runs each add a line to the file Ledger.
type FaultLab struct {
	*Workspace
	T       *testing.T
	Project *Project
	Proxy   *Proxy
	Ledger  string
	// Unbooted names the nodes that get an agent once they exist. Each name gets one agent, so a duplicate node would never answer.
	Unbooted []string
}

// NewFaultLab returns a lab that starts an agent for each named node once Terraform has made it.
func NewFaultLab(t *testing.T, nodes ...string) *FaultLab {
	project := NewProject(t)
	return &FaultLab{NewWorkspace(t), t, project, project.NewProxy(), filepath.Join(t.TempDir(), "ledger"), slices.Clone(nodes)}
}

// BootNodes starts an agent for each node in Unbooted that exists by now.
func (l *FaultLab) BootNodes() {
	l.T.Helper()
	nodes := l.Project.Nodes()
	l.Unbooted = slices.DeleteFunc(l.Unbooted, func(name string) bool {
		found, err := nodes.Find(context.Background(), name)
		if errors.Is(err, channel.ErrGone) {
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
	for deadline := time.Now().Add(patience); len(l.Unbooted) > 0 && !terraform.Exited() && time.Now().Before(deadline); {
		time.Sleep(300 * time.Millisecond)
		l.BootNodes()
	}
	defer l.Proxy.Drain()
	return terraform.Wait()
}

// MustFinish runs "apply" or "destroy" as Finish does. It must succeed.
func (l *FaultLab) MustFinish(command string) string {
	l.T.Helper()
	printed, code := l.Finish(l.Start(command, "-auto-approve"))
	if code != 0 {
		l.T.Fatal(printed)
	}
	return printed
}

// NoteScript adds the deployment's name, the action and the input value to the ledger, and outputs that value as seen.
func (l *FaultLab) NoteScript() string {
	return fmt.Sprintf(`#!/bin/sh
echo "$deploy_resource_name $deploy_action $value" >>'%s'
printf %%s "$value" >"$heat_outputs_path.seen"
`, l.Ledger)
}

// NoteConfig is heat_software_config.note, which holds NoteScript. Each version has another text.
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

// Runs returns the ledger's lines, sorted.
func (l *FaultLab) Runs() []string {
	noted, _ := os.ReadFile(l.Ledger) // missing before the first run
	return slices.Sorted(strings.FieldsFuncSeq(string(noted), func(r rune) bool { return r == '\n' }))
}

// AwaitRun boots nodes until the ledger has a line such as "site CREATE 1".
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
