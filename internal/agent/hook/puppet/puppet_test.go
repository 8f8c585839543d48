//go:build linux

package puppet

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/stock"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type object = map[string]any

var hooks = hook.Table{wire.GroupScript: hook.Script, wire.GroupPuppet: Hook{HieraLevel: stock.Hiera{}}.Run}

func TestMissingToolsAreNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	if !hooktest.Exists("/opt/puppetlabs/bin/puppet") {
		hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "puppet", "", nil)).Want(t, 127, "needs puppet")
	}
	exit := checkOut(t.Context(), hooktest.NewJob(t, "puppet", "", nil), hookspec.PuppetModule{Name: "a"}, t.TempDir())
	hooktest.Outcome{Exit: exit}.Want(t, 127, "needs git")
}
