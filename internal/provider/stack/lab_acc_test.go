//go:build acceptance

package stack_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

const (
	hotVersion   = "heat_template_version: 2018-08-31\n"
	stackAddress = "heat_stack.app"
)

// stackLab is a workspace in a fresh project, with a view of the stack "app" that does not go through Terraform.
type stackLab struct {
	*acctest.Workspace
	t       testing.TB
	project *acctest.Project
}

func newStackLab(t testing.TB) stackLab {
	project := acctest.NewProject(t)
	return stackLab{project.Workspace(), t, project}
}

// elsewhere returns another workspace, with a state of its own, in the same project.
func (l stackLab) elsewhere() stackLab { return stackLab{l.project.Workspace(), l.t, l.project} }

// stackBlock is the resource with a template from main.yaml.
func stackBlock(arguments string) string {
	return "resource \"heat_stack\" \"app\" {\nname = \"app\"\ntemplate = file(\"main.yaml\")\n" + arguments + "\n}\n"
}

// stackTreeBlock is the resource with the tree below heat/.
func stackTreeBlock(environments, arguments string) string {
	return fmt.Sprintf(`
data "heat_template" "app" {
  path              = "${abspath(path.module)}/heat/main.yaml"
  environment_paths = [%s]
}
resource "heat_stack" "app" {
  name        = "app"
  template    = data.heat_template.app.template
  files       = data.heat_template.app.files
  environment = data.heat_template.app.environment
  %s
}
`, environments, arguments)
}

func (l stackLab) writeFiles(files map[string]string) {
	for name, text := range files {
		l.WriteFile(name, text)
	}
}

func (l stackLab) readFile(name string) string {
	l.t.Helper()
	data, err := os.ReadFile(filepath.Join(l.Dir, name))
	acctest.Must(l.t, err)
	return string(data)
}

// find returns the zero Stack if there is none.
func (l stackLab) find() heat.Stack {
	l.t.Helper()
	found, err := stack.Manager{Heat: l.project.Heat}.Find(context.Background(), "app")
	if !errors.Is(err, stack.ErrGone) {
		acctest.Must(l.t, err)
	}
	return found
}

func (l stackLab) awaitStatus(status heat.StackStatus) {
	l.t.Helper()
	acctest.Eventually(l.t, "the stack is "+string(status), func() bool { return l.find().Status == status })
}

func (l stackLab) request(method string, body any, path ...string) {
	l.t.Helper()
	found := l.find()
	l.project.Do(openstack.Orchestration, openstack.Request{Method: method, Path: append([]string{"stacks", found.Name, found.ID}, path...), JSON: body})
}

// createOutside and updateOutside are what somebody else does.
func (l stackLab) createOutside(body map[string]any) {
	l.t.Helper()
	l.project.Do(openstack.Orchestration, openstack.Request{Method: http.MethodPost, Path: []string{"stacks"}, JSON: body})
}

func (l stackLab) updateOutside(method string, body map[string]any) {
	l.t.Helper()
	l.request(method, body)
	l.awaitStatus("UPDATE_COMPLETE")
}

func (l stackLab) events() []heat.StackEvent {
	l.t.Helper()
	found := l.find()
	if found.ID == "" {
		return nil
	}
	events, err := l.project.Heat.StackEvents(context.Background(), found.StackRef, "", false)
	acctest.Must(l.t, err)
	return events
}

// expectUpdates counts the updates that Heat has ever started on the stack.
func (l stackLab) expectUpdates(want int) {
	l.t.Helper()
	started := slices.DeleteFunc(l.events(), func(event heat.StackEvent) bool { return event.Reason != "Stack UPDATE started" })
	if len(started) != want {
		l.t.Fatalf("Heat has run %d updates, want %d", len(started), want)
	}
}

// awaitPause waits until a hook holds the stack's action, which then cannot end before release.
func (l stackLab) awaitPause() {
	l.t.Helper()
	acctest.Eventually(l.t, "a hook holds the stack", func() bool {
		events := l.events()
		return len(events) > 0 && slices.Contains([]string{"CREATE paused until Hook pre-create is cleared", "UPDATE paused until Hook pre-update is cleared"}, events[len(events)-1].Reason)
	})
}

func (l stackLab) release(hook string) {
	l.t.Helper()
	l.awaitPause()
	l.request(http.MethodPost, map[string]any{"unset_hook": hook}, "resources", "thing", "signal")
}

// startLogged starts an apply that prints the provider's log.
func (l stackLab) startLogged() *acctest.Process {
	logged := *l.Workspace
	logged.Env = append(slices.Clone(l.Env), "TF_LOG_PROVIDER=INFO")
	return logged.Start("apply", "-auto-approve")
}

func stackDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
