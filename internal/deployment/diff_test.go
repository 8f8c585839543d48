package deployment

import (
	"encoding/json"
	"maps"
	"slices"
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
		"triggers":            {func(_ *Current, d *Desired) { d.Triggers = "2" }, Difference{Changed: true, ReleasesKey: true, Edited: true}},
		"the secrets version": {func(_ *Current, d *Desired) { d.SecretsVersion = "2" }, Difference{Changed: true, ReleasesKey: true, Edited: true}},
		"actions":             {func(_ *Current, d *Desired) { d.Actions = []string{"CREATE"} }, Difference{OtherActions: true, Edited: true}},
		"unknown content":     {func(_ *Current, d *Desired) { d.Unknown.Content = true }, changed},
		"a twin, unread":      {func(_ *Current, d *Desired) { d.ConfigID = "twin" }, changed},
		"a twin, read":        {func(_ *Current, d *Desired) { d.ConfigID, d.Content = "twin", &content }, Difference{Edited: true}},
		"a guard":             {func(_ *Current, d *Desired) { d.InputValues["disk"] = "2" }, Difference{Changed: true, Edited: true, OtherGuard: true}},
		"a guard's spelling":  {func(_ *Current, d *Desired) { d.InputValues["disk"] = json.Number("1") }, changed},
		"an unknown guard":    {func(_ *Current, d *Desired) { d.Unknown.Inputs = []string{"disk"} }, Difference{Changed: true, Edited: true, UnknownGuard: true}},
		"unknown values":      {func(_ *Current, d *Desired) { d.InputValues, d.Unknown.AllInputs = nil, true }, Difference{Changed: true, Edited: true, UnknownGuard: true}},
		"an unknown server":   {func(_ *Current, d *Desired) { d.Unknown.ServerID = true }, Difference{OtherServer: true, Edited: true}},
		"another instance":    {func(_ *Current, d *Desired) { d.InstanceID = "i-2" }, Difference{OtherInstance: true, Readdressed: true, ReleasesKey: true, Edited: true}},
		"an unknown instance": {func(_ *Current, d *Desired) { d.InstanceID, d.Unknown.InstanceID = "", true }, Difference{OtherInstance: true, Readdressed: true, ReleasesKey: true, Edited: true}},
		"instance_id removed": {func(_ *Current, d *Desired) { d.InstanceID = "" }, Difference{Readdressed: true, ReleasesKey: true, Edited: true}},
		"instance_id added":   {func(h *Current, _ *Desired) { h.InstanceID = "" }, Difference{Readdressed: true, ReleasesKey: true, Edited: true}},
		"another tool's":      {func(h *Current, _ *Desired) { h.ConfigID, h.InstanceID, h.InputValues = "", "", nil }, Difference{Changed: true, ReleasesKey: true, Edited: true}},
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

func TestAPlanNamesTheGuardsThatMayReplace(t *testing.T) {
	stored := Arguments{ConfigID: "config", InputValues: map[string]any{"disk": "1", "zone": "a"}}
	guards := map[string]softwareconfig.Guard{"disk": {Type: "String"}, "zone": {Type: "String"}}
	has := Refreshed{Current: Current{Arguments: stored, Guards: guards}, Status: "COMPLETE", Due: DueDrifted, Drifted: true}
	for name, c := range map[string]struct {
		zone            string
		unknown, guards []string
	}{
		"another input is unknown": {"a", []string{"port"}, nil},
		"a guard is unknown":       {"a", []string{"disk"}, []string{"disk"}},
		"one differs as well":      {"b", []string{"disk"}, []string{"zone", "disk"}},
	} {
		wants := Desired{Arguments: stored, Unknown: Unknown{Inputs: c.unknown}}
		wants.InputValues = map[string]any{"disk": "1", "zone": c.zone}
		got := Foresee(has, wants, true)
		replaces := len(c.guards) > 0
		if !got.MayRun || got.MayReplace != replaces || !slices.Equal(got.Guards, c.guards) || (got.Due == DueDrifted) == replaces {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
