//go:build linux

package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestACheckKeepsNoSecretAndNoCredential(t *testing.T) {
	job := hook.Job{Secrets: []string{"token"}, Config: wire.Config{
		Options: map[string]json.RawMessage{wire.OptionExtras: wire.Encode(wire.Extras{Files: "digest", Check: "true", RunAs: "shop", WorkingDir: "sub"})},
	}}
	for _, name := range []string{"port", "token", wire.InputServerID, wire.InputSignalID, wire.InputPassword, wire.InputCancelURL, wire.InputProgressURL, wire.InputSealed} {
		job.Config.Inputs = append(job.Config.Inputs, wire.TextInput(name, "value"))
	}
	check := checkOf(job)
	var names []string
	for _, input := range check.Inputs {
		names = append(names, input.Name)
	}
	if !slices.Equal(names, []string{"port", wire.InputServerID}) || check.Extras() != (wire.Extras{RunAs: "shop"}) {
		t.Errorf("the check has the inputs %v and %+v", names, check.Extras())
	}
}

func TestDriftLeavesAStatusWithinItsLimit(t *testing.T) {
	status := wire.Status{Hostname: strings.Repeat("h", 30_000), Drift: map[string]wire.Drift{}}
	for i := range 100 {
		status.Drift[fmt.Sprint(i)] = wire.Drift{RunID: "run", Text: strings.Repeat("/etc/shop.conf: content changed\n", 20)}
	}
	fitted := fitStatus(status)
	if size := len(wire.Encode(fitted)); size > wire.MaxStatusBytes || len(fitted.Drift) != 100 {
		t.Errorf("the status has %d bytes and %d deployments", size, len(fitted.Drift))
	}
}
