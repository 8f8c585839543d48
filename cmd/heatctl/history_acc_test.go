//go:build acceptance

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
)

func TestAccHeatctlHistory(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w, heatctl, dir := project.Workspace(), project.Heatctl(), t.TempDir()
	w.Write(acctest.WebNodeBlock)
	w.Apply()
	acctest.StartAgent(t, w.Attr(acctest.WebNode, "agent_config"), "")
	entries := func() (entries []historyEntry, summary []string) {
		printed := heatctl.Run(0, "history", "w*", "--format", "json").Stdout
		acctest.Lacks(t, printed, "hunter2", acctest.Signature())
		acctest.Must(t, json.Unmarshal([]byte(printed), &entries))
		for _, entry := range entries {
			summary = append(summary, fmt.Sprintf("%s %s %s: %s", entry.Kind, entry.Name, entry.Outcome, entry.Reason))
		}
		return entries, summary
	}
	write := func(reason string) {
		w.Write(project.Provider(acctest.OwnerArgument, reason), acctest.WebNodeBlock, fmt.Sprintf(`
resource "heat_software_deployment" "site" {
  name         = "site"
  server_id    = heat_node.web.id
  working_dir  = %q
  script       = "echo $word | tee started; until [ -e go ]; do sleep 0.1; done"
  input_values = { word = "hunter2" }
}`, dir))
	}

	t.Log("a killed apply has left an entry, which the next one completes")
	w.Env = append(w.Env, "HEAT_REASON=job 1")
	write("")
	doomed := w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the run has started", func() bool {
		_, err := os.Stat(filepath.Join(dir, "started"))
		return err == nil
	})
	doomed.Kill()
	_, summary := entries()
	if !slices.Equal(summary, []string{"deployment site unknown: job 1"}) {
		t.Fatalf("the history is %q", summary)
	}
	acctest.Must(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
	write(`reason = "job 2 at ${timestamp()}"`) // which a plan does not know
	w.Apply()

	t.Log("the provider's argument beats the variable, and heatctl leaves entries too")
	write(`reason = "ticket \u001b[2J7"`)
	w.Apply("-replace=heat_software_deployment.site")
	heatctl.Run(1, "run", "web", "--reason", "INC-1", "--", "false", "hunter2")
	heatctl.Run(0, "get", "--reason", "INC-2", "web:"+dir+"/started", "-")
	acctest.Contains(t, heatctl.Try("run", "web", "--reason", strings.Repeat("x", 1001), "--", "true").Stderr, "the limit is 1000")
	all, summary := entries()
	want := []string{"deployment site succeeded: job 1", "deployment site succeeded: ticket \x1b[2J7", "command false failed: INC-1", "read " + dir + "/started succeeded: INC-2"}
	if !slices.Equal(summary, want) {
		t.Fatalf("the history is %q", summary)
	}
	for _, entry := range all {
		if entry.User != (history.User{ID: project.UserID, Name: project.Name, Domain: "Default"}) || entry.Node != "web" || entry.Seconds == nil {
			t.Errorf("an entry is %+v", entry)
		}
	}
	table := heatctl.Run(0, "history", "--limit", "3")
	acctest.Contains(t, table.Stdout, "web "+project.Name+" deployment site CREATE "+all[0].Digest+" succeeded", "ticket 7")
	acctest.Contains(t, table.Stderr, "the newest 3 of 4")
	acctest.Contains(t, heatctl.Run(1, "history", "db*").Stderr, "matches none")

	t.Log("a machine's URL does not write an entry, and the node's destroy removes them")
	node, err := project.Nodes().Find(t.Context(), "web")
	acctest.Must(t, err)
	if acctest.Has(acctest.SwiftAPI) { // on S3 the record does not have that URL
		target := strings.Replace(node.StatusURL, "/status?", "/"+history.Prefix+all[0].RunID+"?", 1)
		if acctest.Signed(t, http.MethodPut, target, "{}").StatusCode != acctest.Refusal() {
			t.Error("the store took the machine's write")
		}
	}
	w.Destroy()
	if printed := heatctl.Run(0, "history", "--format", "json").Stdout; printed != "[]\n" {
		t.Errorf("the destroy has left %s", printed)
	}
}
