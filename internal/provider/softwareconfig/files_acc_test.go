//go:build acceptance

package softwareconfig_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
)

const appConfig = "heat_software_config.app"

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// objectWith returns the one object that has a text.
func objectWith(t *testing.T, project *acctest.Project, text string) string {
	t.Helper()
	names := project.SwiftNames(project.Store(), "files-")
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, digestOf(text)) })
	if len(names) != 1 {
		t.Fatalf("%q is in the objects %q", text, names)
	}
	return names[0]
}

func appBlock(source, lines string) string {
	return fmt.Sprintf(`
resource "heat_software_config" "app" {
  name  = "app"
  files = merge({ "/opt/app" = { source = %s, owner = 1000 }, "/absent" = null }, tomap({
    "/etc/app.conf"  = { content = "port 80\nlog on\n", input = null }
    "/etc/app.token" = { content = null, input = "token" }
  }))
  %s
}`, source, lines)
}

func TestAccSoftwareConfigFiles(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := project.Workspace()
	stored := func() []string { return project.SwiftNames(project.Store(), "files-") }
	const settings = "run_as = \"app\"\ncheck = \"true\"\ncheck_interval = \"90s\""
	w.WriteFile("dist/run", "first release")
	w.WriteFile("dist/cafe\u0301", "a name as macOS writes it")
	w.Write(appBlock(`"dist"`, settings), `data "heat_software_config" "app" { id = heat_software_config.app.id }`)
	w.Apply()
	for address, count := range map[string]int{appConfig: 2, "data." + appConfig: 3} { // only the data source's, which are sensitive, cover content
		if got := w.Attr(address, "file_digests"); strings.Count(got, ":") != count || w.Attr(address, "file_digests", "/opt/app/run") != digestOf("first release") {
			t.Fatalf("%s has the digests %s", address, got)
		}
	}
	w.Expect("data."+appConfig, "check_interval", "1m30s")
	w.Expect("data."+appConfig, "group", "script")

	t.Log("another checkout, and content that the store has lost")
	acctest.Must(t, os.Rename(filepath.Join(w.Dir, "dist"), filepath.Join(w.Dir, "moved")))
	w.Write(appBlock(`"moved"`, settings))
	id, content := w.Attr(appConfig, "id"), objectWith(t, project, "first release")
	acctest.Must(t, project.Objects.Delete(t.Context(), project.Store(), content))
	acctest.Contains(t, w.Apply(), "The object store has lost a config's files", "0 added, 1 changed, 0 destroyed")
	if !slices.Contains(stored(), content) {
		t.Fatal("the content was not uploaded again")
	}
	w.PlanIsEmpty()

	t.Log("an import")
	w.Run(0, "state", "rm", appConfig)
	w.Write(appBlock(`"moved"`, settings), acctest.ImportBlock(appConfig, id))
	acctest.Contains(t, w.Apply(), "1 imported, 0 added, 1 changed, 0 destroyed")
	w.Write(appBlock(`"moved"`, settings))
	w.PlanIsEmpty()

	t.Log("changes, and one between the plan and the apply")
	acctest.Must(t, os.Chmod(filepath.Join(w.Dir, "moved/run"), 0o755))
	w.PlanChanges("must be replaced", "an executable bit, a link or an empty directory changed")
	w.WriteFile("moved/run", "second release")
	w.Write(strings.Replace(appBlock(`"moved"`, settings), "port 80", "port 81", 1))
	acctest.Contains(t, w.Run(0, "plan", "-out=saved"), "- port 80 + port 81 log on", `~ "/opt/app/run" = "`+digestOf("first release"))
	w.WriteFile("moved/run", "third release")
	acctest.Contains(t, w.Run(1, "apply", "saved"), `"/opt/app/run"`)

	t.Log("a source that the apply does not make, and one that it does")
	w.Write(appBlock(`"built"`, ""))
	w.ApplyFails("A source does not exist yet", `Invalid files`, `has the source "built", which does not exist`)
	w.Write(appBlock(`"built"`, "depends_on = [terraform_data.build]"), `
resource "terraform_data" "build" {
  provisioner "local-exec" { command = "mkdir built && printf made >built/run" }
}`)
	w.Apply()
	w.Expect(appConfig, "file_digests./opt/app/run", digestOf("made"))
	acctest.Must(t, os.RemoveAll(filepath.Join(w.Dir, "built")))
	w.Destroy()
	if left := stored(); len(left) > 0 || project.ConfigNames() != "" {
		t.Errorf("left behind: %v %s", left, project.ConfigNames())
	}
}

func TestAccSoftwareConfigFilesOfAKilledCreateAreRemoved(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	proxy, w := project.NewProxy(), acctest.NewWorkspace(t)
	w.WriteFile("dist/run", "first release")
	w.Write(proxy.Provider(), appBlock(`"dist"`, ""))
	content := "files-part-" + string(filestore.UploadOwner("app")) + "." + digestOf("first release")
	proxy.KillAt(func(call acctest.Call) bool { return call.IsWrite() && strings.HasSuffix(call.Path, content) }, true,
		func() *acctest.Process { return w.Start("apply", "-auto-approve") }).Wait()
	proxy.Drain()
	acctest.Eventually(t, "the killed apply's upload", func() bool { return len(project.SwiftNames(project.Store(), content)) == 1 })

	w.WriteFile("dist/run", "second release")
	w.Apply()
	// A config that is deleted outside Terraform gets no Delete.
	acctest.Must(t, project.Heat.DeleteConfig(t.Context(), w.Attr(appConfig, "id")))
	w.Destroy()
	if left := project.SwiftNames(project.Store(), "files-"); len(left) > 0 || project.ConfigNames() != "" {
		t.Errorf("left behind: %v %s", left, project.ConfigNames())
	}
}
