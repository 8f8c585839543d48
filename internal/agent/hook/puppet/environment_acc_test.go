//go:build acceptance

package puppet

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
)

func TestAccPuppetControlRepository(t *testing.T) {
	node := hooktest.UseSandbox(t)
	hooktest.WriteFile(t, node+"/code/modules/base/manifests/init.pp", "class base { $from = 'node' }", 0o644)
	run := func(manifest string, files map[string]string, options object) hooktest.Outcome {
		options["exports"] = object{"seen": object{"variable": "role::seen"}}
		job := hooktest.NewJob(t, "puppet", manifest, object{"role::port": 81}, "seen")
		return hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, hooktest.WithFiles(t, job, files), options))
	}
	const role = "class role ($port = 0) { include base $seen = [$port, lookup('team', String, 'first', 'default'), $base::from] }"
	repository := map[string]string{
		"environment.conf":            "modulepath = site:$basemodulepath\r\nconfig_version = /bin/false\r\n",
		"hiera.yaml":                  "version: 5\n",
		"data/common.yaml":            "team: shop\nrole::port: 80\n",
		"manifests/nodes/site.pp":     "node default { include role }",
		"site/role/manifests/init.pp": role,
	}
	run("", repository, object{}).Want(t, 0).WantJSON(t, "seen", []any{80, "shop", "node"})

	t.Log("a config takes the place of the main manifest, and inputs come before the repository's data")
	repository["manifests/nodes/site.pp"] = "fail('the main manifest')"
	run("include role", repository, object{"enable_hiera": true}).Want(t, 0).WantJSON(t, "seen", []any{81, "shop", "node"})
	run("", repository, object{}).Want(t, 1, "manifests/nodes/site.pp", "the main manifest")
	delete(repository, "manifests/nodes/site.pp")
	run("", repository, object{}).Want(t, 1, "has no main manifest")

	t.Log("a relative modulepath is among the files")
	modules := map[string]string{"site/role/manifests/init.pp": role}
	run("include role", modules, object{"modulepath": []string{"site", node + "/code/modules"}}).Want(t, 0).WantJSON(t, "seen", []any{0, "default", "node"})
}
