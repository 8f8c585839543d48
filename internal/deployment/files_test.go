package deployment

import (
	"errors"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestANewDeploymentDoesNotShareTheHolderOfARenamedOne(t *testing.T) {
	first := newHolder("site", nil)
	renamed := heat.Deployment{InputValues: storedValues(nil, record{Name: "old-site", Holder: first})}
	if newHolder("site", []heat.Deployment{{}, renamed}) == first {
		t.Error("two deployments have one holder")
	}
	if other := (heat.Deployment{InputValues: storedValues(nil, record{Holder: newHolder("db", nil)})}); newHolder("site", []heat.Deployment{other}) != first {
		t.Error("a create that is tried again would not find its upload")
	}
}

func TestAFileNeedsAValueForItsInput(t *testing.T) {
	spec := Spec{Arguments: Arguments{InputValues: map[string]any{"unknown": nil}}, Secrets: map[string]any{"token": "x"}}
	filled := []wire.Input{wire.TextInput("default", ""), {Name: "declared", Value: wire.Encode(nil)}}
	for input, lacking := range map[string]bool{"unknown": false, "token": false, "default": false, "declared": true, "tokn": true} {
		if err := CheckInputFiles([]wire.FileEntry{{Path: "/etc/a", Input: input}}, spec, filled); errors.Is(err, ErrNoValue) != lacking {
			t.Errorf("%s: %v", input, err)
		}
	}
}

func TestDriftIsFitForAPlan(t *testing.T) {
	s := newSituation(t)
	s.spec.InputValues["password"] = "correct-horse"
	withScript(func(s *situation) {
		s.row.InputValues, s.record.Sensitive = storedValues(s.spec.InputValues, s.record), []string{"key"}
		s.whole.Outputs = storedValues(map[string]any{"key": "battery-staple"}, record{})
		s.drift = "check: \x1b[2Jcorrect-horse battery-staple\n" + strings.Repeat("é", maxDriftBytes)
	})(s)
	text, err := s.describeDrift(t.Context())
	if err != nil || !strings.Contains(text, "${password}") || strings.Contains(text, "battery") || strings.Contains(text, "\x1b") || len(text) > maxDriftBytes+100 {
		t.Errorf("%d bytes: %.100q (%v)", len(text), text, err)
	}
}
