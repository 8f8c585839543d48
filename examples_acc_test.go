//go:build acceptance

package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// useOpenStackProvider lets the workspace run the real openstack provider beside ours.
func useOpenStackProvider(t *testing.T, w *acctest.Workspace) {
	t.Helper()
	need := exec.Command("tools/need", "--pinned", "terraform-provider-openstack")
	need.Stderr = os.Stderr
	openstack, err := need.Output()
	acctest.Must(t, err)
	w.WriteFile("cli.tfrc", fmt.Sprintf("provider_installation {\n dev_overrides {\n  \"terraformproviderheat/heat\" = %q\n  \"terraform-provider-openstack/openstack\" = %q\n }\n}\n",
		filepath.Join(releasetest.Root(t), "bin"), filepath.Dir(strings.TrimSpace(string(openstack)))))
	w.Env = append(w.Env, "TF_CLI_CONFIG_FILE="+filepath.Join(w.Dir, "cli.tfrc"))
}

func TestAccEveryExampleIsValid(t *testing.T) {
	t.Parallel()
	w := acctest.NewWorkspace(t)
	useOpenStackProvider(t, w)
	acctest.Must(t, os.CopyFS(filepath.Join(w.Dir, "examples"), os.DirFS("examples")))

	schemas := w.Run(0, "providers", "schema", "-json")
	if !strings.Contains(schemas, "resource_identity_schemas") {
		newer, _ := filepath.Glob(filepath.Join(w.Dir, "examples", "*", "*", "import-by-identity.tf"))
		for _, path := range newer {
			t.Logf("leaving out %s, which needs version 1.12", path)
			acctest.Must(t, os.Remove(path))
		}
	}

	sources := map[string]string{}
	acctest.Must(t, filepath.WalkDir("examples", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".tf" || strings.Contains(path, "/modules/") { // their roots cover modules
			return err
		}
		text, err := os.ReadFile(path)
		sources[filepath.Dir(path)] += string(text)
		return err
	}))
	if _, found := sources["examples/demo"]; !found {
		t.Fatal("the examples were not found")
	}
	for dir, text := range sources {
		if strings.HasPrefix(dir, "examples/actions/") && !strings.Contains(schemas, "action_schemas") {
			t.Logf("leaving out %s, which needs Terraform 1.14", dir)
			continue
		}
		if !strings.Contains(text, "required_providers") {
			w.WriteFile(filepath.Join(dir, "versions.tf"), acctest.RequiredProviders)
		}
		if strings.Contains(text, `module "`) {
			w.Run(0, "-chdir="+dir, "get")
		}
		if printed, code := w.Start("-chdir="+dir, "validate").Wait(); code != 0 {
			t.Errorf("%s:\n%s", dir, printed)
		}
	}
}
