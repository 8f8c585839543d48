//go:build acceptance

package deployment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccAnApplySaysWhereTheCopyOfAnEditedFileIs(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "single", "member")
	lab.WriteFile("config.tf", "")
	dir := t.TempDir()
	write := func(content string) {
		files := func(name string) string {
			return fmt.Sprintf("files = { %q = { content = %q } }", filepath.Join(dir, name), content)
		}
		lab.Write(siteBlock(lab.made["single"].ID, files("single"), withDelete), inlineGroup(lab.servers("member"), files("member"), withDelete))
	}
	editAnd := func(edit string, command func() string) {
		t.Helper()
		for label := range lab.agents {
			acctest.Must(t, os.WriteFile(filepath.Join(dir, label), []byte(edit), 0o600))
		}
		printed := command()
		for label, agent := range lab.agents {
			copyPath := regexp.MustCompile(regexp.QuoteMeta(agent.StateDir()) + `\S*[^\s.,;"]`).FindString(printed)
			kept, _ := os.ReadFile(copyPath)
			if info, err := os.Stat(copyPath); err == nil && info.IsDir() {
				kept, _ = os.ReadFile(filepath.Join(copyPath, dir, label))
			}
			if string(kept) != edit {
				t.Fatalf("the copy for %s, %q, has %q:\n%s", label, copyPath, kept, printed)
			}
		}
	}
	write("v1")
	lab.Apply()
	write("v2")
	editAnd("before the update", func() string { return lab.Apply() })
	editAnd("before the destroy", lab.Destroy)
}

func TestAccAPlanRefusesWhatAStacksServerCannotRun(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	lab.WriteFile("config.tf", "")
	server := lab.project.NewServer()
	const files, script = `files = { page = { content = "v1" } }`, `script = "true"`
	for argument, refusal := range map[string]string{
		files: "cannot be sent a run that needs files",
		`files = { page = { content = timestamp() } }`:                    "cannot be sent a run that needs files",
		"secret_inputs_wo = { pw = \"x\" }\nsecret_inputs_wo_version = 1": "secret inputs need a heat_node",
	} {
		lab.Write(siteBlock(server.ID, script, argument))
		lab.PlanFails(refusal)
	}
	lab.Write(inlineGroup(fmt.Sprintf("servers = { node = %q, stack = %q }", lab.made["a"].ID, server.ID), script, files))
	lab.PlanFails(`on "stack"`, "cannot be sent a run that needs files")
}
