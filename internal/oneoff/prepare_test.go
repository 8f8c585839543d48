package oneoff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestPrepareRefusesWhatWouldNotRun(t *testing.T) {
	component := func(action string) wire.Config {
		return wire.Config{Group: wire.GroupComponent, Config: json.RawMessage(`{"configs": [{"actions": ["` + action + `"], "tool": "script", "config": "true"}]}`)}
	}
	for _, c := range []struct {
		config       wire.Config
		secret, want string
	}{
		{component(wire.ActionUpdate), "", "<nil>"},
		{component(wire.ActionCreate), "", "no entry for UPDATE"},
		{wire.Config{Group: wire.GroupNone}, "", "runs no hook"},
		{wire.Config{Group: wire.GroupScript}, strings.Repeat("x", maxRunBytes), "the limit is 1048576"},
		{wire.Config{Group: wire.GroupScript, Inputs: []wire.Input{{Name: "token", Type: wire.TypeNumber}}}, "x", "takes a number"},
	} {
		if _, err := Prepare(softwareconfig.SourceOf(c.config), nil, map[string]any{"token": c.secret}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
