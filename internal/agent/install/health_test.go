//go:build linux

package install

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestTheCheckThatEndsARunGetsItsRelativeFiles(t *testing.T) {
	for name, deployment := range map[string]string{"deployment": "a", "one-off": ""} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			run := m.newRun(deployment, wire.ActionCreate, m.file("/conf", "1"), m.file("probe", "2"))
			run.Check = &wire.Config{Options: run.Config.Options}
			dir := t.TempDir()
			m.must(m.run(run, func() { m.must(m.installer.ProvideRunFiles(t.Context(), run, dir)) }))
			m.equal(tree(dir), "probe=2")
		})
	}
}
