//go:build acceptance

package deployment_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func (l *fleetLab) writeInline(lines ...string) {
	l.Write(fmt.Sprintf("resource \"heat_software_deployment\" \"site\" {\nserver_id = %q\n%s\n}", l.made["a"].ID, strings.Join(lines, "\n")))
}

// inlineScript notes each run with its input and its page, and puts right what driftCheck looks for.
func (l *fleetLab) inlineScript() string {
	return fmt.Sprintf(`cd '%s'
label=$(cat "$deploy_server_id")
echo "$label $deploy_action $word" $(cat "$heat_files_path/dist/page" 2>/dev/null) >>runs
rm -f "broken-$label" "broken-$word"
printf %%s "$word" >"$heat_outputs_path.said"
`, l.control)
}

// driftCheck fails once set has marked the value of the input word as "broken".
func (l *fleetLab) driftCheck() string {
	return fmt.Sprintf("check = %q\ncheck_interval = \"1s\"", fmt.Sprintf(`[ ! -e "%s/broken-$word" ] || { echo "$word is down"; exit 1; }`, l.control))
}

func (l *fleetLab) awaitDrift(label string) {
	l.t.Helper()
	acctest.Eventually(l.t, label+" reports drift", func() bool {
		status, err := l.nodes.Status(l.t.Context(), l.made[label].ID)
		return err == nil && len(status.Drift) > 0
	})
}

// expectPages fails unless the store has the content of just these among the pages "v1" to "v3". With none, it must have no files.
func (l *fleetLab) expectPages(want ...string) {
	l.t.Helper()
	stored := strings.Join(l.project.SwiftNames(l.project.Store(), "files-"), " ")
	var got []string
	for _, page := range []string{"v1", "v2", "v3"} {
		if strings.Contains(stored, sha256Of(page)) {
			got = append(got, page)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) || len(want) == 0 && stored != "" {
		l.t.Fatalf("the store has the pages %v, want %v: %s", got, want, stored)
	}
}

func sha256Of(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

const (
	siteName  = `name = "site"`
	ownScript = `script = file("site.sh")`
	distFiles = `files = { dist = { source = "dist" } }`
)

func TestAccInlineScriptFilesAndDrift(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	const word = `input_values = { word = "greengage" }`
	lab.WriteFile("site.sh", lab.inlineScript()+`false && : >"$heat_outputs_path.never"; :`)
	lab.writeInline(siteName, ownScript, word, `files = { key = { input = "wurd" }, late = { content = timestamp() } }`)
	lab.PlanFails(`the input "wurd", which has no value`, `did you mean "word"?`)
	lab.writeInline(siteName, "config_id = heat_software_config.app.id", `input_values = { release = 1 }`)
	lab.Apply()
	lab.ran("a CREATE 1")
	id := lab.Attr(siteAddress, "id")

	t.Log("a script and files take the config's place")
	lab.WriteFile("dist/page", "v1")
	whole := []string{siteName, ownScript, word, distFiles, lab.driftCheck()}
	lab.writeInline(append(whole, withDelete)...)
	acctest.Lacks(t, lab.Apply(), "Warning: Deployment")
	lab.ran("a UPDATE greengage v1")
	lab.Expect(siteAddress, "id", id)
	lab.Expect(siteAddress, "outputs", `{"said":"greengage"}`)
	lab.Expect(siteAddress, "file_digests.dist/page", sha256Of("v1"))

	t.Log("another checkout changes nothing, and an executable bit does")
	lab.WriteFile("site.sh", "\ufeff"+strings.ReplaceAll(lab.inlineScript(), "\n", "\r\n")+`false && : >"$heat_outputs_path.never"; :`)
	lab.PlanIsEmpty()
	acctest.Must(t, os.Chmod(filepath.Join(lab.Dir, "dist/page"), 0o755))
	lab.PlanChanges("An executable bit, a link or an empty directory has changed")

	t.Log("a saved plan is refused if its source has lost that bit, as it does in a zip file")
	lab.WriteFile("dist/page", "v2")
	lab.Run(0, "plan", "-out=saved")
	acctest.Must(t, os.Chmod(filepath.Join(lab.Dir, "dist/page"), 0o644))
	acctest.Contains(t, lab.Run(1, "apply", "saved"), "files_sha256")
	lab.Apply()
	lab.ran("a UPDATE greengage v2")
	lab.expectPages("v2")

	t.Log("an import runs nothing")
	lab.Run(0, "state", "rm", siteAddress)
	lab.WriteFile("import.tf", acctest.ImportBlock(siteAddress, "site"))
	acctest.Lacks(t, lab.Apply(), "known after apply", "+ script", "~ script", "+ check")
	lab.ran()
	lab.Expect(siteAddress, "file_digests.dist/page", sha256Of("v2"))

	t.Log("drift is repaired only if UPDATE is listed")
	lab.set("broken", "greengage")
	lab.awaitDrift("a")
	lab.PlanChanges("UPDATE runs again", "${word} is down")
	lab.writeInline(append(whole, `actions = ["CREATE"]`)...)
	lab.Apply()
	lab.PlanIsEmpty()
	acctest.Contains(t, lab.Attr(siteAddress, "drift"), "${word} is down")
	lab.ran()
	lab.writeInline(append(whole, withDelete)...)
	lab.Apply()
	lab.ran("a UPDATE greengage v2")
	lab.Expect(siteAddress, "drift", "")
	lab.PlanIsEmpty()

	acctest.Must(t, os.RemoveAll(filepath.Join(lab.Dir, "dist")))
	lab.Destroy()
	lab.ran("a DELETE greengage v2")
	lab.expectPages()
}

func TestAccInlineFilesSurviveKillsAndTheirConfig(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	proxy, installed := lab.project.NewProxy(), filepath.Join(t.TempDir(), "page")
	lab.WriteFile("provider.tf", proxy.Provider())
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", lab.inlineScript())
	killAt := func(command, method, part string) {
		t.Helper()
		matches := func(call acctest.Call) bool {
			return call.IsWrite() && call.Method == method && strings.Contains(call.Path, part)
		}
		printed, code := proxy.KillAt(matches, false, func() *acctest.Process { return lab.Start(command, "-auto-approve") }).Wait()
		if proxy.Drain(); code >= 0 {
			t.Fatalf("%s made no request %s %s:\n%s", command, method, part, printed)
		}
	}
	files := fmt.Sprintf(`files = { dist = { source = "dist" }, %q = { source = "dist/page" } }`, installed)
	lab.writeInline(siteName, ownScript, files)
	lab.WriteFile("dist/page", "v1")
	killAt("apply", http.MethodPost, "/software_deployments")
	lab.expectPages("v1")
	lab.WriteFile("dist/page", "v2")
	lab.Apply()
	lab.ran("a CREATE  v2")
	lab.expectPages("v2")

	t.Log("killed after the run, as the old files are about to go")
	lab.WriteFile("dist/page", "v3")
	killAt("apply", http.MethodDelete, "/files-part-")
	lab.Apply()
	lab.ran("a UPDATE  v3")
	lab.expectPages("v3")

	t.Log("a replacement with no DELETE gets the path")
	lab.Apply("-replace", siteAddress)
	lab.ran("a CREATE  v3")

	t.Log("a skipped action holds the config's files, for a DELETE after the config has gone")
	lab.WriteFile("dist/page", "v1")
	lab.WriteFile("config.tf", "resource \"heat_software_config\" \"site\" {\nname = \"site\"\nconfig = file(\"site.sh\")\n"+files+"\n}")
	lab.writeInline(siteName, "config_id = heat_software_config.site.id", `actions = ["DELETE"]`)
	lab.Apply()
	lab.Expect("heat_software_config.site", "file_digests.dist/page", sha256Of("v1"))
	lab.Expect(siteAddress, "sensitive_files_sha256", lab.Attr("heat_software_config.site", "files_sha256"))
	lab.WriteFile("config.tf", "")
	lab.writeInline(siteName, fmt.Sprintf("config_id = %q", lab.Attr(siteAddress, "config_id")), `actions = ["DELETE"]`)
	lab.Apply()
	lab.ran()
	lab.expectPages("v1")
	lab.Write()
	killAt("destroy", http.MethodDelete, "/files-part-")
	lab.Destroy()
	lab.ran("a DELETE  v1")
	lab.expectPages()
	if _, err := os.Stat(installed); !os.IsNotExist(err) {
		t.Fatalf("DELETE left its file: %v", err)
	}
}

func TestAccInlineGroup(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", lab.inlineScript())
	lab.WriteFile("dist/page", "v1")
	write := func(own string) {
		lab.Write(`resource "heat_software_deployment_group" "app" {`, siteName, lab.servers("a", "b"), ownScript, distFiles, lab.driftCheck(), withDelete,
			`input_values = { word = "greengage" }`, "server_input_values = "+own, "}", `output "a" { value = heat_software_deployment_group.app.outputs.a.said }`)
	}
	write(`{ bb = { word = "pear" } }`)
	lab.PlanFails(`has the label "bb", which servers lacks; did you mean "b"?`)
	write(`{ b = { word = "pear" } }`)
	lab.Apply()
	lab.ran("a CREATE greengage v1", "b CREATE pear v1")
	lab.Expect(groupAddress, "outputs", `{"a":{"said":"greengage"},"b":{"said":"pear"}}`)

	write(`{ b = { word = "pomegranate" } }`)
	acctest.Lacks(t, lab.Apply(), "Changes to Outputs")
	lab.ran("b UPDATE pomegranate v1")

	lab.Run(0, "state", "rm", groupAddress)
	lab.WriteFile("import.tf", acctest.ImportBlock(groupAddress, "site"))
	acctest.Lacks(t, lab.Apply(), "known after apply")
	lab.ran()

	lab.set("broken", "pomegranate")
	lab.awaitDrift("b")
	printed := lab.Apply()
	acctest.Contains(t, printed, `"b" = "drifted"`, "[b] ", "${word} is down")
	acctest.Lacks(t, printed, "Changes to Outputs")
	lab.ran("b UPDATE pomegranate v1")
	lab.PlanIsEmpty()

	lab.WriteFile("dist/page", "v2")
	lab.Apply()
	lab.ran("a UPDATE greengage v2", "b UPDATE pomegranate v2")
	lab.expectPages("v2")
	lab.Destroy()
	lab.ran("a DELETE greengage v2", "b DELETE pomegranate v2")
	lab.expectPages()
}

func TestAccInlineScriptWithTheStockAgent(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t)
	server := lab.project.NewServer()
	acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)
	lab.WriteFile("config.tf", "")
	write := func(more string) {
		lab.Write(`resource "heat_software_deployment" "site" {`, siteName, fmt.Sprintf("server_id = %q", server.ID), `input_values = { ports = [80] }`,
			`script = "printf %s \"$ports\" >$heat_outputs_path.said\r\nfalse && : >$heat_outputs_path.never; :"`, more, "}")
	}
	write(`files = { page = { content = "v1" } }`)
	lab.ApplyFails("cannot be sent a run that needs files")
	lab.expectDeployments(0)
	write("")
	acctest.Lacks(t, lab.Apply(), "Warning: Deployment")
	lab.Expect(siteAddress, "outputs", `{"said":"[80]"}`)
	lab.Run(0, "state", "rm", siteAddress)
	lab.WriteFile("import.tf", acctest.ImportBlock(siteAddress, "site"))
	acctest.Contains(t, lab.Apply(), "1 imported, 0 added, 0 changed")
}
