package run

import (
	"encoding/json"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAnObjectThatIsNoResultGivesNoUndeclaredOutput(t *testing.T) {
	var content softwareconfig.Content
	content.Options = map[string]json.RawMessage{wire.OptionExtras: wire.Encode(wire.Extras{AnyOutputs: true})}
	for body, want := range map[string]int{`{"user_data":"a neighbour's"}`: 0, `{"url":"web","deploy_status_code":0}`: 1} {
		var result wire.Result
		if err := json.Unmarshal([]byte(body), &result); err != nil {
			t.Fatal(err)
		}
		outputs := new(Run).judge(result, content).Result.Outputs
		if len(outputs) != want {
			t.Errorf("%s gives the outputs %s", body, outputs)
		}
	}
}
