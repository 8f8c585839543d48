package deployment

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestDiff(t *testing.T) {
	stored := Arguments{Name: "site", ServerID: "node", InstanceID: "i-1", ConfigID: "config", InputValues: map[string]any{"disk": "1", "port": "80"}}
	source := softwareconfig.SourceOf(wire.Config{Config: wire.Quote("true"), Inputs: []wire.Input{{Name: "disk", ReplaceOnChange: true}}})
	content, err := softwareconfig.Fill(source, stored.InputValues)
	if err != nil {
		t.Fatal(err)
	}
	changed := Difference{Changed: true, Edited: true}
	for name, c := range map[string]struct {
		edit func(*Current, *Desired)
		want Difference
	}{
		"nothing":             {func(*Current, *Desired) {}, Difference{}},
		"a null value":        {func(_ *Current, d *Desired) { d.InputValues["other"] = nil }, Difference{}},
		"an id's case":        {func(_ *Current, d *Desired) { d.InstanceID = "I-1" }, Difference{}},
		"the name":            {func(_ *Current, d *Desired) { d.Name = "shop" }, Difference{Edited: true}},
		"the label":           {func(_ *Current, d *Desired) { d.Group = &Membership{Label: "a"} }, Difference{Edited: true}},
		"a value":             {func(_ *Current, d *Desired) { d.InputValues["port"] = "81" }, changed},
		"triggers":            {func(_ *Current, d *Desired) { d.Triggers = "2" }, changed},
		"unknown content":     {func(_ *Current, d *Desired) { d.Unknown.Content = true }, changed},
		"a twin, unread":      {func(_ *Current, d *Desired) { d.ConfigID = "twin" }, changed},
		"a twin, read":        {func(_ *Current, d *Desired) { d.ConfigID, d.Content = "twin", &content }, Difference{Edited: true}},
		"a guard":             {func(_ *Current, d *Desired) { d.InputValues["disk"] = "2" }, Difference{Changed: true, Edited: true, OtherGuard: true}},
		"a guard's spelling":  {func(_ *Current, d *Desired) { d.InputValues["disk"] = json.Number("1") }, changed},
		"an unknown guard":    {func(_ *Current, d *Desired) { d.Unknown.Inputs = []string{"disk"} }, Difference{Changed: true, Edited: true, UnknownGuard: true}},
		"unknown values":      {func(_ *Current, d *Desired) { d.InputValues, d.Unknown.AllInputs = nil, true }, Difference{Changed: true, Edited: true, UnknownGuard: true}},
		"an unknown server":   {func(_ *Current, d *Desired) { d.Unknown.ServerID = true }, Difference{OtherServer: true, Edited: true}},
		"another instance":    {func(_ *Current, d *Desired) { d.InstanceID = "i-2" }, Difference{OtherInstance: true, Readdressed: true, Edited: true}},
		"an unknown instance": {func(_ *Current, d *Desired) { d.InstanceID, d.Unknown.InstanceID = "", true }, Difference{OtherInstance: true, Readdressed: true, Edited: true}},
		"instance_id removed": {func(_ *Current, d *Desired) { d.InstanceID = "" }, Difference{Readdressed: true, Edited: true}},
		"instance_id added":   {func(h *Current, _ *Desired) { h.InstanceID = "" }, Difference{Readdressed: true, Edited: true}},
		"another tool's":      {func(h *Current, _ *Desired) { h.ConfigID, h.InstanceID, h.InputValues = "", "", nil }, changed},
	} {
		has := Current{Arguments: stored, Guards: content.Guards(), Digest: content.Digest(nil, "")}
		wants := Desired{Arguments: stored}
		wants.InputValues = maps.Clone(stored.InputValues)
		c.edit(&has, &wants)
		if got := Diff(has, wants); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
