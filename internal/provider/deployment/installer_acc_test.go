//go:build acceptance

package deployment_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// diskRig is a node whose agent installs under a scratch directory. In its configurations that is DISK.
type diskRig struct {
	*siteRig
	agent *acctest.Agent
	disk  string
}

func newDiskRig(t *testing.T) *diskRig {
	r := &diskRig{siteRig: newSiteRig(t), disk: t.TempDir()}
	r.agent = r.startAgent("")
	return r
}

func (r *diskRig) deployment(name string, lines ...string) string {
	text := fmt.Sprintf("resource \"heat_software_deployment\" %[1]q {\nname = %[1]q\nserver_id = %q\n%s\n}", name, r.node.ID, strings.Join(lines, "\n"))
	return strings.ReplaceAll(text, "DISK", r.disk)
}

func (r *diskRig) edit(name, content string) {
	acctest.Must(r.t, os.WriteFile(filepath.Join(r.disk, name), []byte(content), 0o644))
}

// filesUnder describes the files in a directory as "name=content", and the links as "name->target".
func filesUnder(root string) string {
	var found []string
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		target, err := os.Readlink(name)
		if err == nil {
			found = append(found, name[len(root)+1:]+"->"+target)
			return nil
		}
		content, _ := os.ReadFile(name)
		found = append(found, name[len(root)+1:]+"="+string(content))
		return nil
	})
	return strings.Join(found, " ")
}

func (r *diskRig) expectDisk(want string) {
	r.t.Helper()
	got := filesUnder(r.disk)
	if got != want {
		r.t.Fatalf("the disk has %q, want %q", got, want)
	}
}

// expectCopy checks the copy that an apply's warning names.
func (r *diskRig) expectCopy(printed, want string) {
	r.t.Helper()
	warning := printed[max(strings.LastIndex(printed, "Warning:"), 0):] // a plan above it may show an earlier run's stderr
	named := regexp.MustCompile(`/\S*/files/copies/\S+`).FindString(warning)
	content, err := os.ReadFile(named)
	if err != nil || string(content) != want {
		r.t.Fatalf("the copy %q holds %q (%v), want %q. The apply printed:\n%s", named, content, err, want, printed)
	}
}

// awaitDriftOf waits until the node's status says something of a deployment.
func (r *diskRig) awaitDriftOf(name, text string) {
	r.t.Helper()
	id := r.Attr("heat_software_deployment."+name, "id")
	acctest.Eventually(r.t, "the status says "+text, func() bool {
		status, err := r.project.Nodes().Status(r.t.Context(), r.node.ID)
		return err == nil && strings.Contains(status.Drift[id].Text, text)
	})
}

func TestAccFilesAfterAFailedCreateAndAnEdit(t *testing.T) {
	r := newDiskRig(t)
	const script = `script = "echo more >>DISK/token; ! test -e DISK/app/broken.conf"`
	withToken := func(value string) string {
		return r.deployment("site", script, `secret_inputs_wo = { token = "`+value+`" }`, "secret_inputs_wo_version = 1",
			`files = { "DISK/app" = { source = "app" }, "DISK/token" = { input = "token" } }`)
	}
	r.WriteFile("app/app.db", "empty")
	r.WriteFile("app/broken.conf", "broken")
	r.Write(withToken("first-damson"))
	r.ApplyFails("exit code 1")

	t.Log("the replacement has just what is listed, and nothing keeps the old secret")
	acctest.Must(t, os.Remove(filepath.Join(r.Dir, "app/broken.conf")))
	r.Write(withToken("second-damson"))
	r.Apply()
	r.expectDisk("app/app.db=empty token=second-damsonmore\n")
	acctest.Lacks(t, filesUnder(r.agent.StateDir()), "damson")

	t.Log("what the application wrote is copied before it is removed")
	r.edit("app/app.db", "orders")
	acctest.Must(t, os.Remove(filepath.Join(r.Dir, "app/app.db")))
	r.WriteFile("app/page", "shipped")
	r.Write(r.deployment("site", withDelete, `files = { "DISK/app" = { source = "app" } }`))
	r.expectCopy(r.Apply(), "orders")
	r.expectDisk("app/page=shipped")
	r.PlanIsEmpty()

	r.edit("app/page", "by hand")
	r.expectCopy(r.Destroy(), "by hand")
	r.expectDisk("")
}

func TestAccFilesMoveBetweenDeployments(t *testing.T) {
	r := newDiskRig(t)
	listing := func(name string, paths ...string) string {
		var entries []string
		for _, path := range paths {
			entries = append(entries, fmt.Sprintf(`"DISK/%s" = { content = %q }`, path, name))
		}
		return r.deployment(name, `script = "test -e DISK/x && test -e DISK/y || test $deploy_action = CREATE"`, "files = {"+strings.Join(entries, ", ")+"}")
	}
	r.Write(listing("a", "x"), listing("b", "y"))
	r.Apply()

	t.Log("a swap, and then a move each way")
	r.Write(listing("a", "y"), listing("b", "x"))
	r.Apply()
	r.expectDisk("x=b y=a")
	r.Write(listing("a", "x", "y"), listing("b"))
	r.Apply()
	r.expectDisk("x=a y=a")
	r.Write(listing("a", "x"), listing("b", "y"))
	r.Apply()
	r.expectDisk("x=a y=b")
	r.PlanIsEmpty()

	r.Write(listing("a", "x", "y"), listing("b", "y", "z"))
	r.ApplyFails(`"a" cannot install`, `the deployment "b" has installed it`)
	r.expectDisk("x=a y=b z=b")
}

func TestAccAnEditDuringAnotherRunIsShownAndNotRepaired(t *testing.T) {
	r := newDiskRig(t)
	site := r.deployment("site", `files = { "DISK/conf" = { content = "shipped" } }`)
	r.Write(site, r.deployment("other", `script = "printf edited >DISK/conf"`, "depends_on = [heat_software_deployment.site]"))
	r.Apply()
	r.awaitDriftOf("site", "content changed")
	acctest.Contains(t, r.Run(0, "plan", "-detailed-exitcode"), `conf: content changed (while "other" ran)`)
	r.Apply()
	r.expectDisk("conf=edited")
}

func TestAccPurgeAndLink(t *testing.T) {
	r := newDiskRig(t)
	release := func(target string) string {
		return r.deployment("site", withDelete,
			`files = { "DISK/app" = { source = "app", purge = true, exclude = ["*.log"] }, "DISK/current" = { link = "`+target+`" } }`)
	}
	r.WriteFile("app/page", "v1")
	acctest.Must(t, os.Symlink("/usr/bin/python3", filepath.Join(r.Dir, "app/python")))
	r.Write(release("app"))
	r.Apply()
	r.edit("app/app.log", "log")
	r.edit("app/stray", "mine")
	r.awaitDriftOf("site", "stray")
	acctest.Lacks(t, r.PlanChanges("app/stray: not in the source"), "app.log")
	r.Write(release("/nowhere"))
	r.expectCopy(r.Apply(), "mine")
	r.expectDisk("app/app.log=log app/page=v1 app/python->/usr/bin/python3 current->/nowhere")
	r.PlanIsEmpty()
	r.Destroy()
	r.expectDisk("app/app.log=log")
}

func TestAccOnChangeAndSubstitute(t *testing.T) {
	r := newDiskRig(t)
	release := func(page, token string, version int) string {
		return r.deployment("site", fmt.Sprintf(`files = {
  "DISK/conf" = { content = "token = @T@", substitute = { "@T@" = "token" }, on_change = "cd DISK; test ! -e down; printf c >>ran" }
  "DISK/page" = { content = %q, on_change = "printf p >>DISK/ran" }
}
secret_inputs_wo         = { token = %q }
secret_inputs_wo_version = %d`, page, token, version))
	}
	r.edit("down", "")
	r.Write(release("v1", "first-damson", 1))
	r.ApplyFails("the on_change of", "failed with exit code 1")

	t.Log("the replacement changes no file, and pays what is owed")
	acctest.Must(t, os.Remove(filepath.Join(r.disk, "down")))
	r.Apply()
	r.expectDisk("conf=token = first-damson page=v1 ran=cp")
	r.Write(release("v1", "second-damson", 2))
	acctest.Lacks(t, r.Apply(), "damson")
	r.expectDisk("conf=token = second-damson page=v1 ran=cpc")
	acctest.Lacks(t, filesUnder(r.agent.StateDir()), "damson")
	r.PlanIsEmpty()
}
