package fleet_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAnAgentThatLacksAFeatureIsRefusedBeforeItsServerIsDrained(t *testing.T) {
	for feature, use := range map[wire.Feature]func(*fleet.Group){
		wire.FeatureHealthy:    func(g *fleet.Group) { g.Spec.Inline.Extras.Check, g.Spec.Inline.Extras.HealthySeconds = "true", 5 },
		wire.FeatureOnChange:   func(g *fleet.Group) { g.Spec.Inline.Extras.OnChange = true },
		wire.FeatureSubstitute: func(g *fleet.Group) { g.Spec.Inline.Extras.Substitute = true },
		wire.FeatureOneOff:     func(g *fleet.Group) { g.AfterEach.ServerID = "" },
		wire.FeatureRunAs:      func(g *fleet.Group) { g.AfterEach.ServerID, g.AfterEach.RunAs = "", "shop" },
		wire.FeatureDeleteSecrets: func(g *fleet.Group) {
			g.Spec.Secrets, g.Spec.SecretsVersion = map[string]any{"token": "hunter2"}, "1"
		},
	} {
		t.Run(string(feature), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newShop(t, "a")
				s.machines["a"].ReportWithout(feature)
				group := s.release("1")
				use(&group)
				failures := s.expect(group, "").Failures(error.Error)
				if !strings.Contains(failures, "lacks "+string(feature)) {
					t.Fatal(failures)
				}
			})
		})
	}
}
