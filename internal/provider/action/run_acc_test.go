//go:build acceptance

package action_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
)

// rig is a project with nodes whose agents are local processes, and a directory that their scripts share with the test.
type rig struct {
	*acctest.Workspace
	t       *testing.T
	project *acctest.Project
	shared  string
	nodes   []*node.Node
	agents  []*acctest.Agent
}

func newRig(t *testing.T, names ...string) *rig {
	t.Parallel()
	if !strings.Contains(acctest.NewWorkspace(t).Run(0, "providers", "schema", "-json"), "action_schemas") {
		t.Skip("this CLI has no actions")
	}
	r := &rig{t: t, project: acctest.NewProject(t), shared: t.TempDir()}
	r.Workspace = r.project.Workspace()
	for _, name := range names {
		made := r.project.NewNode(name)
		r.nodes, r.agents = append(r.nodes, made), append(r.agents, acctest.StartAgent(t, made.AgentConfig, ""))
	}
	return r
}

// block is action.heat_run.it. Its script runs in the shared directory.
func (r *rig) block(script string, lines ...string) string {
	return fmt.Sprintf("action \"heat_run\" \"it\" {\nconfig {\nscript = %q\nworking_dir = %q\n%s\n}\n}\n", script, r.shared, strings.Join(lines, "\n"))
}

func (r *rig) onFirstNode() string { return fmt.Sprintf("server_id = %q", r.nodes[0].ID) }

var invoke = []string{"apply", "-auto-approve", "-invoke=action.heat_run.it"}

func (r *rig) invokeUntil(text string) *acctest.Process {
	r.t.Helper()
	terraform := r.Start(invoke...)
	acctest.Eventually(r.t, "Terraform prints "+text, func() bool { return terraform.Exited() || strings.Contains(terraform.Output(), text) })
	acctest.Contains(r.t, terraform.Output(), text)
	return terraform
}

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.shared, name))
	return string(data)
}

// scriptHasEnded is for a script that has written its process id to "pid".
func (r *rig) scriptHasEnded() bool {
	pid, err := strconv.Atoi(strings.TrimSpace(r.read("pid")))
	acctest.Must(r.t, err)
	return syscall.Kill(pid, 0) != nil
}

func (r *rig) remains() (names []string) {
	for _, node := range r.nodes {
		names = append(names, r.project.SwiftNames(node.Container(), "run-")...)
		document, err := r.project.Objects.Get(r.t.Context(), node.Container(), "document", 1<<20)
		acctest.Must(r.t, err)
		if strings.Contains(string(document.Body), "one_off") {
			names = append(names, "a run in the document")
		}
	}
	return names
}

func (r *rig) files() []string { return r.project.SwiftNames(r.project.Store(), "files-") }

func (r *rig) nothingRemains() {
	r.t.Helper()
	if left, configs := append(r.remains(), r.files()...), r.project.ConfigNames(); len(left) > 0 || configs != "" {
		r.t.Fatalf("left behind: %v, and the configs %q", left, configs)
	}
}

// isUpload matches the upload of a file with the content "shipped".
func isUpload(call acctest.Call) bool {
	return call.Method == http.MethodPut && strings.HasSuffix(call.Path, fmt.Sprintf("%x", sha256.Sum256([]byte("shipped"))))
}

func linesOf(label, printed string) string {
	var lines []string
	for _, match := range regexp.MustCompile(`(?m)(?:^| )`+label+` \| ?(.*)$`).FindAllStringSubmatch(printed, -1) {
		lines = append(lines, match[1])
	}
	return strings.Join(lines, "\n")
}

func TestAccOutputArrivesWhileTheScriptRuns(t *testing.T) {
	r := newRig(t, "web")
	store := r.project.Store()
	stored := func() []string { // the store's key, once made, is there to stay
		return slices.DeleteFunc(r.project.SwiftNames(store, ""), func(name string) bool { return name == "has-key" })
	}
	before := stored()
	r.Write(`variable "token" {
	  ephemeral = true
	  default   = "top-secret-5512"
	}`, r.block(`echo "$deploy_action $(cat "$heat_files_path/note")"
		until [ -e seen-first ]; do sleep 0.1; done
		seq -f 'line %g' 10000
		printf top-se
		until [ -e seen-burst ]; do sleep 0.1; done
		printf 'cret-5512 %s\n' "$word"
		printf 42 >"$heat_outputs_path.answer"
		printf '1%%\r\033[31m100%%\033[0m'`,
		r.onFirstNode(), `files = { note = { content = "shipped" } }`, `input_values = { word = "plum-7731" }`, `secret_inputs_wo = { token = var.token }`))

	terraform := r.invokeUntil("web | UPDATE shipped")
	acctest.Must(t, os.WriteFile(filepath.Join(r.shared, "seen-first"), nil, 0o600))
	acctest.Eventually(t, "the burst is shown", func() bool { return strings.Contains(terraform.Output(), "line 10000") })
	acctest.Must(t, os.WriteFile(filepath.Join(r.shared, "seen-burst"), nil, 0o600))
	printed, code := terraform.Wait()

	want := []string{"UPDATE shipped"}
	for i := range 10_000 {
		want = append(want, fmt.Sprint("line ", i+1))
	}
	if got := linesOf("web", printed); code != 0 || got != strings.Join(append(want, "*** ${word}", "100%"), "\n") {
		t.Fatalf("exit code %d, and %d lines:\n%.1000s\n...\n%s", code, strings.Count(got, "\n")+1, printed, printed[max(0, len(printed)-1500):])
	}
	acctest.Contains(t, printed[len(printed)-1500:], "web: exit code 0 after", `answer = "42"`)
	r.nothingRemains()
	if after := stored(); !slices.Equal(after, before) {
		t.Fatalf("the store had %v, and has %v", before, after)
	}
}

func TestAccAnActionRunsAConfig(t *testing.T) {
	r := newRig(t, "web")
	write := func(script string) {
		r.Write(fmt.Sprintf(`
		resource "heat_software_config" "key" {
		  name    = "key"
		  config  = %q
		  files   = { key = { content = "k-4410" } }
		  outputs = { key = { sensitive = true } }
		}
		resource "terraform_data" "release" {
		  input = heat_software_config.key.id
		  lifecycle {
		    action_trigger {
		      events  = [after_create, after_update]
		      actions = [action.heat_run.it]
		    }
		  }
		}
		action "heat_run" "it" {
		  config {
		    config_id = heat_software_config.key.id
		    timeout   = "15s"
		    %s
		  }
		}`, script, r.onFirstNode()))
	}
	write(`rev "$heat_files_path/key" | tee "$heat_outputs_path.key"`)
	printed := r.Apply()
	acctest.Contains(t, printed, "web | (not shown, as the config has sensitive outputs)", "web: exit code 0", "key = (sensitive)")
	acctest.Lacks(t, printed, "0144-k")
	r.PlanIsEmpty()

	write(fmt.Sprintf(`echo $$ >%s/pid; exec sleep 600`, r.shared))
	if r.ApplyFails("web: timed out after"); !r.scriptHasEnded() || len(r.remains()) > 0 {
		t.Fatalf("the script goes on, or has left %v", r.remains())
	}
}

func TestAccOneOfThreeServersFails(t *testing.T) {
	r := newRig(t, "a", "b", "c")
	servers := fmt.Sprintf("servers = { a = %q, b = %q, c = %q }", r.nodes[0].ID, r.nodes[1].ID, r.nodes[2].ID)
	script := `echo run >>runs; if [ "$deploy_server_id" = ` + r.nodes[1].ID + ` ]; then echo "disk full" >&2; exit 3; fi; echo fine`

	proxy := r.project.NewProxy()
	r.Write(proxy.Provider(), r.block(script, servers, "batch_size = 1", `files = { note = { content = "shipped" } }`))
	var uploads atomic.Int64
	proxy.Inject(func(call acctest.Call) acctest.Fault {
		if isUpload(call) {
			uploads.Add(1)
		}
		return acctest.NoFault
	})
	acctest.Contains(t, r.Run(1, invoke...), "a | fine", "b | disk full", "a: exit code 0", "b: failed with exit code 3", "c: not tried",
		"The run failed on 1 of 3 servers: b: Exited with code 3. Last lines of stderr: disk full")
	if uploads.Load() != 1 {
		t.Fatalf("two batches uploaded the file %d times", uploads.Load())
	}

	r.Write(r.block(script, servers, "max_failures = 1"))
	acctest.Contains(t, r.Run(0, invoke...), "c | fine", "b: failed with exit code 3", "The run failed on 1 of 3 servers", "within max_failures = 1")

	r.Write(r.block(script, "servers = {}"))
	acctest.Contains(t, r.Run(0, invoke...), "Nothing was run: servers is empty")
	reader := r.project.As("reader").Workspace()
	reader.Write(r.block(script, servers))
	acctest.Contains(t, reader.Run(1, invoke...), `only the role "reader"`)
	r.Write(r.block(script, fmt.Sprintf("servers = { a = %q, stacked = %q }", r.nodes[0].ID, r.project.NewServer().ID)))
	acctest.Contains(t, r.Run(1, invoke...), "is not a heat_node")
	if runs := strings.Count(r.read("runs"), "run"); runs != 5 {
		t.Fatalf("the script ran %d times, want 2 and then 3", runs)
	}
	r.nothingRemains()
}

func TestAccAnInterruptedRunEnds(t *testing.T) {
	r := newRig(t, "web")
	// A terminal signals the whole process group, and a supervisor may signal Terraform alone.
	for _, c := range []struct {
		script, lastSeen string
		atTerminal       bool
	}{
		{"seq 4000; exec sleep 600", "web | 4000", true},
		{"seq 4000; exec sleep 600", "web | 4000", false},
		{"exec yes started", "web | started", true},
		{"exec yes started", "web | started", false},
	} {
		r.Write(r.block("echo $$ >pid; "+c.script, r.onFirstNode()))
		terraform := r.invokeUntil(c.lastSeen)
		if c.atTerminal {
			acctest.Must(t, syscall.Kill(-terraform.PID(), syscall.SIGINT))
		} else {
			terraform.Interrupt()
		}
		printed, code := terraform.Wait()
		if !r.scriptHasEnded() || code != 1 {
			t.Fatalf("%q goes on, or Terraform ended with exit code %d:\n%s", c.script, code, printed[max(0, len(printed)-4000):])
		}
		r.nothingRemains()
	}

	// A run that has not started is withdrawn for good, even for an agent that is given the old document again.
	r.agents[0].Kill()
	r.Write(r.block("echo late >late", r.onFirstNode()))
	terraform := r.Start(invoke...)
	container := r.nodes[0].Container()
	var stale []byte
	acctest.Eventually(t, "the run is listed", func() bool {
		document, _ := r.project.Objects.Get(t.Context(), container, "document", 1<<20)
		stale = document.Body
		return strings.Contains(string(stale), "one_off")
	})
	terraform.Interrupt()
	printed, _ := terraform.Wait()
	acctest.Contains(t, printed, "The run was interrupted", "web: cancelled after")
	r.nothingRemains()
	acctest.Must(t, r.project.Objects.Put(t.Context(), container, "document", stale))
	r.agents[0].Restart()
	acctest.Eventually(t, "the agent has declined the run", func() bool { return strings.Contains(r.agents[0].Output(), "result=cancelled") })
	if left := r.project.SwiftNames(container, "run-"); r.read("late") != "" || len(left) > 0 {
		t.Fatalf("the run wrote %q, and left %v", r.read("late"), left)
	}
}

func TestAccAKilledTerraformsRunEndsAtItsTimeout(t *testing.T) {
	r := newRig(t, "busy", "down")
	acctest.Eventually(t, "the agent has reported", func() bool { return len(r.project.SwiftNames(r.nodes[1].Container(), "status")) > 0 })
	r.agents[1].Kill()
	servers := fmt.Sprintf("servers = { busy = %q, down = %q }", r.nodes[0].ID, r.nodes[1].ID)
	r.Write(r.block(`echo run >>runs; echo $$ >pid; echo started; exec sleep 600`, servers, `timeout = "20s"`))
	terraform := r.invokeUntil("busy | started")
	acctest.Eventually(t, "both runs are listed", func() bool { return strings.Count(strings.Join(r.remains(), " "), "document") == 2 })
	terraform.Kill()

	// Another is killed during its upload.
	proxy := r.project.NewProxy()
	r.Write(proxy.Provider(), r.block("true", servers, `files = { note = { content = "shipped" } }`))
	proxy.KillAt(isUpload, true, func() *acctest.Process { return r.Start(invoke...) }).Wait()
	proxy.Drain()
	uploaded, files := r.files(), r.project.Nodes().Files()
	files.RemoveExpiredDrafts(t.Context())
	drafts := r.project.SwiftNames(r.project.Store(), "files-draft-")
	if len(drafts) != 1 || !slices.Equal(r.files(), uploaded) {
		t.Fatalf("within their lifetime, the files went from %v to %v", uploaded, r.files())
	}
	// Files with no lifetime take their place, as a test cannot age an object.
	acctest.Must(t, files.Keep(t.Context(), filestore.Owner(strings.TrimPrefix(drafts[0], "files-draft-"))))
	specs, err := fileset.Parse(map[string]any{"note": map[string]any{"content": "shipped"}})
	acctest.Must(t, err)
	set, err := fileset.Scan(t.Context(), specs)
	acctest.Must(t, err)
	acctest.Must(t, files.Upload(t.Context(), filestore.ActionOwner(0), set))

	acctest.Eventually(t, "the agent has ended the run", func() bool { return strings.Contains(r.agents[0].Output(), "result=timeout") })
	r.agents[1].Restart()
	acctest.Eventually(t, "the other agent has declined it", func() bool { return strings.Contains(r.agents[1].Output(), "result=cancelled") })
	if r.read("runs") != "run\n" || !r.scriptHasEnded() || len(r.remains()) == 0 {
		t.Fatalf("runs: %q; remains: %v", r.read("runs"), r.remains())
	}

	// Remains are kept for a few seconds, in case their Terraform is still there to read them.
	r.Write(r.block("true", servers))
	acctest.Eventually(t, "a later run has removed the remains", func() bool {
		r.Run(0, invoke...)
		return len(r.remains()) == 0
	})
	r.nothingRemains()
}

func TestAccANullSecretIsRefused(t *testing.T) {
	r := newRig(t, "web")
	const variables = `variable "none" {
	  type      = map(string)
	  ephemeral = true
	  default   = null
	}`
	for secrets, refusal := range map[string]string{
		`{ token = null }`:               `has a null in the secret "token"`,
		`{ db = [{ password = null }] }`: `has a null in the secret "db"`,
		`var.none`:                       "secret_inputs_wo is null",
	} {
		r.Write(variables, r.block("echo run >>runs", r.onFirstNode(), "secret_inputs_wo = "+secrets))
		acctest.Contains(t, r.Run(1, invoke...), refusal)
	}
	r.PlanIsEmpty() // an action that nothing runs holds up no plan
	if runs := r.read("runs"); runs != "" {
		t.Fatalf("the script wrote %q", runs)
	}
}
