package oncall_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oncall"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// rig has a node whose machine the test plays by hand. Use it inside synctest.Test.
type rig struct {
	*deploymenttest.Project
	t       *testing.T
	machine *deploymenttest.Machine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T) *rig {
	r := &rig{Project: deploymenttest.NewProject(), t: t}
	r.machine = r.StartMachine(t, "web", nil)
	r.machine.Down.Store(true)
	return r
}

func specOf(serverID, name string) deployment.Spec {
	spec := deployment.Spec{Inline: &deployment.Inline{Script: "true"}, Timeout: time.Hour}
	spec.Arguments = deployment.Arguments{
		Name: name, ServerID: serverID, InlineDigest: spec.Inline.Digest(), InputValues: map[string]any{"password": "hunter2hunter2"},
	}
	return spec
}

// start has another pipeline create a deployment, and returns its run.
func (r *rig) start(name string, change func(*deployment.Spec)) wire.Config {
	spec := specOf(r.machine.Node.ID, name)
	change(&spec)
	pipeline := r.NewProcess(deploymenttest.Never)
	go func() { _, _ = pipeline.Deployer.Create(r.t.Context(), spec) }() // some runs are meant to fail
	time.Sleep(time.Second)
	runs, _, err := pipeline.Nodes.PendingRuns(r.t.Context(), spec.ServerID)
	must(r.t, err)
	return runs[slices.IndexFunc(runs, func(run wire.Config) bool { return run.Name == name })]
}

func waited(spec *deployment.Spec) { spec.Wait = true }
func unwatched(*deployment.Spec)   {}

func (r *rig) put(address string, report any) {
	request, err := http.NewRequest(http.MethodPut, address, bytes.NewReader(wire.Encode(report)))
	if err == nil {
		_, err = r.Store.Client().Do(request)
	}
	if err != nil {
		r.t.Error(err)
	}
}

func (r *rig) print(run wire.Config, text string) {
	r.put(run.InputText(wire.InputProgressURL), wire.Progress{Hostname: "web\x1b[2J", Tail: text, Lines: wire.Lines{Text: text}})
}

func (r *rig) end(run wire.Config, result wire.Result) {
	r.put(run.InputText(wire.InputSignalID), result)
}

// viewer is killed at its first write, which fails the test.
func (r *rig) viewer() oncall.Viewer {
	process := r.NewProcess(0)
	r.t.Cleanup(func() {
		if process.Killed() {
			r.t.Error("the viewer tried to write")
		}
	})
	return oncall.Viewer{Nodes: process.Nodes, Deployer: process.Deployer}
}

type screen struct{ lines, notes []string }

func (s *screen) Note(text string) { s.notes = append(s.notes, text) }
func (s *screen) Lines(lines []string) error {
	s.lines = append(s.lines, lines...)
	return nil
}

// expectLogs compares the lines, joined by |, and looks for a text in the notes or the error.
func (r *rig) expectLogs(name string, follow bool, wantLines, wantSaid string) {
	r.t.Helper()
	var shown screen
	err := r.viewer().Logs(r.t.Context(), r.machine.Node, name, &shown, follow)
	said := strings.Join(shown.notes, "\n")
	if err != nil {
		said += "\nerror: " + err.Error()
	}
	if strings.Join(shown.lines, "|") != wantLines || !strings.Contains(said, wantSaid) || strings.Contains(said, "\x1b") {
		r.t.Errorf("logs %q showed %q and said %q, want %q and %q", name, shown.lines, said, wantLines, wantSaid)
	}
}

func TestLogsOfAnotherPipelinesRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.expectLogs("", false, "", `error: node "web" has no deployment`)
		shop := r.start("shop", waited)
		r.expectLogs("", false, "", "has not started")
		r.expectLogs("shpo", false, "", `did you mean "shop"`)

		later := r.start("later", unwatched)
		r.print(shop, "one hunter2hunter2\nGo on? ")
		r.expectLogs("", false, "one ${password}|Go on? ", `CREATE of deployment "shop" has been running`)

		r.print(shop, "one\n")
		time.AfterFunc(5*time.Second, func() { r.print(shop, "one\nwarning\n") })
		time.AfterFunc(9*time.Second, func() { r.end(shop, wire.Result{Stdout: "one\ntwo\n", Stderr: "warning\n", ExitCode: 3}) })
		r.expectLogs("shop", true, "one|warning|two", "failed: Exited with code 3")
		time.Sleep(5 * time.Second)
		r.expectLogs("shop", true, "one|two|warning", "failed: Exited with code 3")

		// Nobody waits for this result, and it stays where the next refresh finds it.
		r.end(later, wire.Result{Stdout: "hunter2hunter2\n"})
		r.expectLogs("", false, "${password}", `deployment "later" succeeded`)
		r.expectLogs(later.Delivery.DeploymentID, false, "${password}", "succeeded")
	})
}

func TestFollowingEndsWhenTheMachineIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.print(r.start("shop", unwatched), "one\n")
		r.expectLogs("", true, "one", "its machine is silent")
	})
}

func TestLogsHideWhatAnOlderAgentMayHaveMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		shop := r.start("shop", func(spec *deployment.Spec) { spec.Secrets = map[string]any{"token": "plum-7731"} })
		r.print(shop, "\x1b[1mbold\nplain\n")
		r.expectLogs("", false, "bold|plain", "running")
		r.put(r.machine.Node.StatusURL, wire.Status{AgentVersion: "0.3.0", Features: []wire.Feature{wire.FeatureFiles}})
		r.print(shop, "plum\x1b[m-7731\nplain\n")
		r.expectLogs("", false, "[a line with colours is not shown, as this machine's older agent may have missed a secret in it]|plain", "running")
	})
}

func TestLogsOfAOneOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		pipeline := r.NewProcess(deploymenttest.Never)
		config := wire.Config{Group: wire.GroupScript, Config: json.RawMessage(`"true"`), Inputs: []wire.Input{wire.TextInput("password", "hunter2hunter2")}}
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			_, _ = oneoff.Run(ctx, pipeline.Nodes.Channels(), oneoff.Request{
				ServerID: r.machine.Node.ID, Name: "migrate", Timeout: time.Hour, Content: softwareconfig.Content{Source: softwareconfig.Source{Config: config}},
			})
		}()
		time.Sleep(time.Second)
		oneOffs, err := pipeline.Nodes.OneOffs(t.Context(), r.machine.Node.ID)
		must(t, err)
		r.print(oneOffs[0].Run, "hunter2hunter2\n")
		r.expectLogs("", false, "${password}", `The one-off run "migrate" has been running`)
		time.AfterFunc(5*time.Second, interrupt)
		r.expectLogs("migrate", true, "${password}", "has ended")
	})
}
