//go:build acceptance

package provider_test

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const ephemeralToken = `
variable "token" {
  type      = string
  ephemeral = true
}
`

func needWriteOnlyArguments(t *testing.T) {
	t.Helper()
	version := regexp.MustCompile(`v1\.(\d+)\.`).FindStringSubmatch(acctest.NewWorkspace(t).Run(0, "version"))
	if version != nil {
		if minor, _ := strconv.Atoi(version[1]); minor < 11 {
			t.Skip("write-only arguments need version 1.11 of the CLI")
		}
	}
}

// spellingsOf returns text as it is, in hex, and as it shows inside base64 at each offset.
func spellingsOf(text string) []string {
	spellings := []string{text, hex.EncodeToString([]byte(text))}
	for offset := range 3 {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(text[offset:][:(len(text)-offset)/3*3])))
	}
	return spellings
}

// allFilesIn returns the regular files of a tree, joined.
func allFilesIn(t *testing.T, tree fs.FS) string {
	t.Helper()
	var all strings.Builder
	acctest.Must(t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = fs.ReadFile(tree, path)
			all.Write(content)
		}
		if os.IsNotExist(err) { // a running machine has files that come and go
			return nil
		}
		return err
	}))
	return all.String()
}

func allInSwift(l *acctest.FaultLab, containers ...string) (all string) {
	for _, container := range containers {
		names, err := l.Project.Objects.List(context.Background(), container, "")
		acctest.Must(l.T, err)
		for _, name := range names {
			object, err := l.Project.Objects.Get(context.Background(), container, name, 64<<20)
			acctest.Must(l.T, store.IgnoreNotFound(err))
			all += string(object.Body)
		}
	}
	return all
}

func TestAccSecretIsNowhereToBeFound(t *testing.T) {
	t.Parallel()
	needWriteOnlyArguments(t)
	lab := acctest.NewFaultLab(t)
	// The canary is an ordinary input. Finding it shows that a search looks in the right place.
	secret, canary := "secret"+rand.Text(), "canary"+rand.Text()
	// The file's secret is read from the machine and sent back to it. It lies where no search looks.
	fileSecret, secretFile := "file"+rand.Text(), "/dev/join-token"
	forbidden := slices.Concat(spellingsOf(secret), spellingsOf(fileSecret), []string{fmt.Sprintf("%x", sha256.Sum256([]byte(fileSecret)))})
	logs := t.TempDir()
	lab.Env = append(lab.Env, "TF_VAR_token="+secret)
	var sent strings.Builder
	lab.Proxy.Inject(func(call acctest.Call) acctest.Fault {
		sent.Write(call.Body)
		return acctest.NoFault
	})
	base := lab.Proxy.Provider() + ephemeralToken + `
data "heat_agent" "linux" { arch = "` + runtime.GOARCH + `" }
resource "heat_node" "web" {
  name          = "web"
  agent         = data.heat_agent.linux.artifact
  poll_interval = "1s"
}
resource "heat_software_config" "careless" {
  name    = "careless"
  inputs  = { token = {}, join = {}, plain = {}, fail = {} }
  outputs = { digest = {}, copy = {} }
  config  = <<-EOT
    #!/bin/sh -x
    echo "token=$token plain=$plain"
    printf %s "$token" | base64 >&2
    env
    [ "$join" = "$(cat ` + secretFile + `)" ] || exit 9
    printf %s "$token" | sha256sum | tr -dc 0-9a-f >"$heat_outputs_path.digest"
    printf %s "$${fail:+$token}" >"$heat_outputs_path.copy"
    touch /tmp/started
    while [ ! -e /tmp/searched ]; do sleep 0.5; done 2>/dev/null
    [ -z "$fail" ] || { echo "cannot sign in with $token" >&2; exit 3; }
  EOT
}
`
	deployment := func(fail string) string {
		return fmt.Sprintf(`
ephemeral "heat_node_file" "join" {
  server_id = heat_node.web.id
  path      = %[3]q
  timeout   = "3m"
}
resource "heat_software_deployment" "careless" {
  name                     = %[1]q
  server_id                = heat_node.web.id
  config_id                = heat_software_config.careless.id
  input_values             = { plain = %[1]q, fail = %q }
  secret_inputs_wo         = { token = var.token, join = ephemeral.heat_node_file.join.content }
  secret_inputs_wo_version = 1
}`, canary, fail, secretFile)
	}
	search := func(place, content string) {
		t.Helper()
		if !strings.Contains(content, canary) {
			t.Errorf("%s: not even the ordinary input is there", place)
		}
		for _, spelling := range forbidden {
			if at := strings.Index(content, spelling); at >= 0 {
				t.Errorf("%s: the secret is there: %q", place, content[max(0, at-200):at+len(spelling)])
			}
		}
	}
	lab.Write(base)
	lab.Apply()
	machine := acctest.Boot(t, []byte(lab.Attr("heat_node.web", "user_data")), lab.Proxy.NodePort())
	machine.WriteFile(secretFile, []byte(fileSecret))
	disk := os.DirFS(filepath.Join(cmp.Or(os.Getenv("LAB_DIR"), filepath.Join(os.TempDir(), "openstack-lab")), "nodes", machine.Name, "disk"))

	lab.Env = append(lab.Env, "TF_LOG=trace", "TF_LOG_PATH="+filepath.Join(logs, "trace"))
	lab.Write(base, deployment(""))
	printed := lab.Run(0, "plan", "-out=plan")
	plan, err := zip.OpenReader(filepath.Join(lab.Dir, "plan"))
	acctest.Must(t, err)
	search("the plan file", allFilesIn(t, plan))
	acctest.Must(t, plan.Close())

	apply := lab.Start("apply", "plan")
	acctest.Eventually(t, "the run has started", func() bool { return apply.Exited() || machine.Shell("ls /tmp/started 2>/dev/null || true") != "" })
	search("Swift during the run", allInSwift(lab, lab.Project.Store(), lab.Attr("heat_node.web", "container")))
	search("the disk during the run", allFilesIn(t, disk))
	machine.Shell("touch /tmp/searched")
	applied, code := apply.Wait()
	if code != 0 {
		t.Fatal(applied)
	}
	const address = "heat_software_deployment.careless"
	lab.Expect(address, "outputs.digest", fmt.Sprintf("%x", sha256.Sum256([]byte(secret))))
	acctest.Contains(t, lab.Attr(address, "stdout"), "token=*** plain="+canary)
	search("Heat", lab.AllInHeat())

	lab.Write(base, deployment("yes"))
	search("Terraform's output", printed+applied+lab.ApplyFails("cannot sign in with ***", `output "copy" was not sent`, `secret input "token"`))
	search("state and its backup", allFilesIn(t, os.DirFS(lab.Dir)))
	trace := allFilesIn(t, os.DirFS(logs))
	search("the trace log", trace)
	// The log has each line of the script's `env`, in which the agent has masked the signature of its own URL.
	if trace = strings.ReplaceAll(trace, acctest.Signature()+"=***", ""); strings.Contains(trace, acctest.Signature()) || strings.Contains(trace, acctest.Password) {
		t.Error("the trace log holds a signed URL or the password")
	}
	search("Heat after a failure", lab.AllInHeat())
	search("the disk", allFilesIn(t, disk))
	search("the machine's memory file systems", canary+machine.Shell("find /run /dev/shm /tmp -xdev -type f -readable -exec cat {} + 2>/dev/null || true"))
	search("the machine's journal", machine.Shell("journalctl --all --output export"))
	search("heat-agent logs", machine.Shell("heat-agent status; heat-agent logs "+canary))
	lab.Proxy.Inject(nil)
	search("all that was sent to Heat and Swift", sent.String())
	if !strings.Contains(sent.String(), `"`+wire.OutputSealedFile+`":"`) {
		t.Error("the agent's answer to the read was not among what was searched")
	}
}

func TestAccSecretVersionsAndPinnedKeys(t *testing.T) {
	t.Parallel()
	needWriteOnlyArguments(t)
	lab := acctest.NewFaultLab(t)
	const address = "heat_software_deployment.site"
	base := lab.Proxy.Provider() + ephemeralToken + acctest.WebNodeBlock + fmt.Sprintf(`
resource "heat_software_config" "note" {
  name   = "note"
  config = "#!/bin/sh\necho \"$deploy_action $token\" >>'%s'\n"
}`, lab.Ledger)
	write := func(token string, value, version int, lines ...string) {
		lab.Env = append(lab.Env, "TF_VAR_token="+token)
		lab.Write(base, acctest.NoteDeployment("site", value, append(lines, "secret_inputs_wo = { token = var.token }", fmt.Sprint("secret_inputs_wo_version = ", version))...))
	}
	write("apple", 1, 1)
	lab.Apply("-target=heat_node.web")
	agent := acctest.StartAgent(t, lab.Attr("heat_node.web", "agent_config"), "")
	nodes := lab.Project.Nodes()
	reportedKey := func() string {
		status, err := nodes.Status(context.Background(), lab.Attr("heat_node.web", "id"))
		if acctest.Must(t, err); status == nil {
			return ""
		}
		return wire.Fingerprint(status.PublicKey)
	}
	loseKey := func() {
		old := reportedKey()
		acctest.Must(t, os.WriteFile(filepath.Join(agent.StateDir(), "key"), []byte("damaged"), 0o600))
		agent.Restart()
		acctest.Eventually(t, "the agent reports another key", func() bool { return reportedKey() != old })
	}
	var runs []string
	applyRuns := func(run string) {
		t.Helper()
		lab.Apply()
		runs = append(runs, run)
		lab.ExpectRuns(runs...)
		lab.Expect(address, "key_fingerprint", reportedKey())
	}
	applyRuns("CREATE apple")

	write("banana", 1, 1)
	lab.PlanIsEmpty()
	write("banana", 2, 1)
	applyRuns("UPDATE banana")
	write("cherry", 2, 2)
	applyRuns("UPDATE cherry")

	pinned := reportedKey()
	loseKey()
	write("damson", 3, 2)
	for range 2 { // the refusal does not wear off
		lab.ApplyFails("now reports the key "+reportedKey(), "pinned to "+pinned, "No secret was sent")
	}
	write("damson", 3, 3)
	applyRuns("UPDATE damson")
	loseKey()
	write("elder", 3, 3, "triggers = 1")
	applyRuns("UPDATE elder")
	write("elder", 3, 3, "triggers = 1", `instance_id = "old"`)
	lab.Apply()
	loseKey()
	write("feijoa", 3, 3, "triggers = 1", `instance_id = "new"`)
	applyRuns("CREATE feijoa")
}

func TestAccSecretsInOutputsAndLookalikesInInputs(t *testing.T) {
	t.Parallel()
	needWriteOnlyArguments(t)
	lab := acctest.NewFaultLab(t, "web")
	file := filepath.Join(t.TempDir(), "settings.json")
	write := func(sensitive bool) {
		lab.Write(lab.Proxy.Provider(), acctest.WebNodeBlock, fmt.Sprintf(`
resource "heat_software_config" "site" {
  name    = "site"
  inputs  = { db = { type = "Json" } }
  outputs = { url = {}, dsn = { sensitive = %t } }
  config  = <<-EOT
    printf 'https://web/admin?db=host:5432' >"$heat_outputs_path.url"
    printf 'admin:%%s@host' "$(echo "$db" | cut -d '"' -f 4)" >"$heat_outputs_path.dsn"
  EOT
}
resource "heat_software_deployment" "site" {
  name                     = "site"
  server_id                = heat_node.web.id
  config_id                = heat_software_config.site.id
  secret_inputs_wo         = { db = { user = "admin", port = 5432, password = "plum-7731" } }
  secret_inputs_wo_version = 1
}
resource "heat_software_config" "file" {
  name   = "file"
  group  = "json-file"
  inputs = { data = { type = "Json" }, key = {} }
  config = { %q = { plain = { get_input = "data" }, secret = { get_input = "key" } } }
}
resource "heat_software_deployment" "file" {
  name                     = "file"
  server_id                = heat_node.web.id
  config_id                = heat_software_config.file.id
  input_values             = { data = { get_input = "key" } }
  secret_inputs_wo         = { key = "hunter2" }
  secret_inputs_wo_version = 1
}`, sensitive, file))
	}
	write(false)
	printed, code := lab.Finish(lab.Start("apply", "-auto-approve"))
	if code == 0 {
		t.Fatal(printed)
	}
	acctest.Contains(t, printed, `output "dsn" was not sent`, `secret input "db"`, "sensitive = true")
	acctest.Lacks(t, printed+lab.AllInHeat()+allInSwift(lab, lab.Attr("heat_node.web", "container")), "plum-7731")
	written, err := os.ReadFile(file)
	acctest.Must(t, err)
	acctest.Contains(t, string(written), `{ "plain": { "get_input": "key" }, "secret": "hunter2" }`)

	write(true)
	lab.Apply()
	lab.Expect("heat_software_deployment.site", "outputs.url", "https://web/admin?db=host:5432")
	lab.Expect("heat_software_deployment.site", "sensitive_outputs.dsn", "admin:plum-7731@host")
	lab.PlanIsEmpty()
}

func TestAccSecretRefusedAtPlan(t *testing.T) {
	t.Parallel()
	needWriteOnlyArguments(t)
	lab := acctest.NewFaultLab(t)
	lab.Env = append(lab.Env, "TF_VAR_token=hunter2")
	const secret, version = "secret_inputs_wo = { token = var.token }", "secret_inputs_wo_version = 1"
	lab.Write(lab.Proxy.Provider(), ephemeralToken, acctest.WebNodeBlock, lab.NoteConfig(1),
		acctest.NoteDeployment("twice", 1, secret, version, `secret_inputs_from = { token = { server_id = heat_node.web.id, path = "/token" } }`),
		acctest.NoteDeployment("unwaited", 1, secret, version, "wait = false"),
		acctest.NoteDeployment("unversioned", 1, secret))
	acctest.Lacks(t, lab.PlanFails(`both give the input "token"`, "cannot go with wait = false", "needs secret_inputs_wo_version"), "hunter2")
}

func TestAccSecretOutputsStayOutOfDiagnostics(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	const address = "heat_software_deployment.site"
	password := "password" + rand.Text()
	source := filepath.Join(t.TempDir(), "password")
	acctest.Must(t, os.WriteFile(source, []byte(password), 0o600))
	lab.Env = append(lab.Env, "TF_LOG_PROVIDER=info")
	write := func(value int, lines ...string) {
		lab.Write(lab.Proxy.Provider(), acctest.WebNodeBlock, acctest.NoteDeployment("site", value, lines...), fmt.Sprintf(`
resource "heat_software_config" "note" {
  name    = "note"
  outputs = { password = { sensitive = true }, user = {}, problem = { error_output = true } }
  config  = <<-EOT
    #!/bin/sh
    password=$(cat '%s')
    printf %%s "$password" >"$heat_outputs_path.password"
    printf admin >"$heat_outputs_path.user"
    echo "made $password" | tee /dev/stderr
    [ "$value" != 3 ] || { echo "refused $password" >"$heat_outputs_path.problem"; exit 1; }
    [ "$value" != 2 ] || sleep 600
  EOT
}`, source))
	}
	expectHidden := func(printed string) {
		t.Helper()
		var attributes map[string]json.RawMessage
		acctest.Must(t, json.Unmarshal(lab.State()[address].Attributes, &attributes))
		delete(attributes, "sensitive_outputs")
		delete(attributes, "outputs") // outputs are data, and stay as the script wrote them
		acctest.Lacks(t, fmt.Sprintf("%s", attributes), password)
		acctest.Lacks(t, printed, password)
	}
	write(1)
	expectHidden(lab.MustFinish("apply"))
	lab.Expect(address, "sensitive_outputs", fmt.Sprintf(`{"password":%q}`, password))
	lab.Expect(address, "outputs", `{"user":"admin"}`)
	acctest.Lacks(t, lab.AllInHeat(), password)

	write(2, `timeouts { update = "15s" }`)
	expectHidden(lab.ApplyFails("The deployment failed"))
	write(3)
	expectHidden(lab.ApplyFails("refused (sensitive)", "made (sensitive)"))
}
