package deployment_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAServerIsNotDrainedForARunThatWouldBeRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.expectApply(p.withSteps(p.release("1", everyAction...), ""), "drain CREATE 1 enable")

		otherKey := p.withSteps(p.withToken("2", "a", "UPDATE"), "")
		otherKey.PinnedKey = "another"
		p.expectApply(otherKey, "", "are pinned to another")

		entries := map[string]any{}
		for i := range 40 {
			entries[fmt.Sprint("/etc/shop/", i)] = map[string]any{"content": fmt.Sprint(i)}
		}
		specs, err := fileset.Parse(entries)
		must(t, err)
		files, err := fileset.Scan(t.Context(), specs)
		must(t, err)
		packed := p.withSteps(p.release("2", everyAction...), "")
		packed.Inline.Files, packed.Inline.Extras.Files = files, files.Digest
		p.machine.ReportWithout(wire.FeaturePacks)
		p.expectApply(packed, "", "lacks "+string(wire.FeaturePacks))

		p.expectSettled(p.release("1", everyAction...))
	})
}
