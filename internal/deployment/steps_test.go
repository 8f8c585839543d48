package deployment_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// reportWithout makes the machine's status that of an agent which lacks a feature.
func (p *project) reportWithout(lacking wire.Feature) {
	features := slices.DeleteFunc(slices.Clone(wire.Features), func(feature wire.Feature) bool { return feature == lacking })
	status := wire.Status{Format: wire.Format, AgentVersion: "old", Features: features}
	request, err := http.NewRequest(http.MethodPut, p.machine.Node.StatusURL, bytes.NewReader(wire.Encode(status)))
	must(p.t, err)
	response, err := p.Store.Client().Do(request)
	must(p.t, err)
	must(p.t, response.Body.Close())
}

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
		p.reportWithout(wire.FeaturePacks)
		p.expectApply(packed, "", "lacks "+string(wire.FeaturePacks))

		p.expectSettled(p.release("1", everyAction...))
	})
}
