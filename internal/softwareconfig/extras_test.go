package softwareconfig

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var eachExtra = []wire.Extras{{Files: "abc"}, {RunAs: "app"}, {WorkingDir: "/srv"}, {Check: "true"}, {Check: "true", CheckSeconds: 7}}

func filled(t *testing.T, source Source) Content {
	content, err := Fill(source, map[string]any{"port": "80"})
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// throughHeat loses what Heat does not store.
func throughHeat(t *testing.T, config wire.Config) (stored wire.Config) {
	if err := json.Unmarshal(wire.Encode(config), &stored); err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestExtrasAreStoredInAGroupThatNoOldAgentRuns(t *testing.T) {
	plain := testContent(t, `{"group":"script","config":"run","options":{"a":1}}`, nil).Source
	digests := map[string]bool{filled(t, plain).Digest(nil, ""): true}
	for _, extras := range eachExtra {
		source := plain.WithExtras(extras)
		stored := throughHeat(t, source.Stored())
		read := SourceOf(stored)
		digest := filled(t, read).Digest(nil, "")
		if stored.Group != "script"+wire.ExtrasSuffix || read.Group != "script" || read.Extras() != extras || digest != filled(t, source).Digest(nil, "") {
			t.Errorf("%+v is stored in group %q, and read as %+v", extras, stored.Group, read.Extras())
		}
		if digests[digest] {
			t.Errorf("%+v does not change the digest", extras)
		}
		digests[digest] = true
		if without := source.WithExtras(wire.Extras{}); string(wire.Encode(without.Stored())) != string(wire.Encode(plain.Config)) {
			t.Errorf("without its extras, the config is stored as %s", wire.Encode(without.Stored()))
		}
	}
}

func TestADerivedConfigKeepsTheExtrasAndTheDigest(t *testing.T) {
	const script = `echo "$port" >"$heat_outputs_path.url"`
	declared := testContent(t, `{"group":"script","config":"run","outputs":[{"name":"url"}]}`, nil).Source
	for _, extras := range append(slices.Clone(eachExtra), wire.Extras{}) {
		for _, source := range []Source{declared.WithExtras(extras), Inline("a", script, extras), Inline("a", "#!/bin/bash\r\n"+script, extras), Inline("a", "", extras)} {
			content := filled(t, source)
			derived, err := content.Derive("d", []wire.Input{wire.TextInput(wire.InputAction, wire.ActionCreate)}, nil)
			if err != nil {
				t.Fatal(err)
			}
			if wantsOutput := wire.Text(source.Config.Config) != ""; wantsOutput != (len(derived.Outputs) == 1 && derived.Outputs[0].Name == "url") {
				t.Errorf("%s declares %+v", derived.Config, derived.Outputs)
			}
			marked := derived
			marked.Group += wire.ExtrasSuffix
			for _, stored := range []wire.Config{derived, marked, content.Inactive("d", "server")} {
				restored := Restore(throughHeat(t, stored))
				if restored.Extras() != source.Extras() || restored.Digest(nil, "") != content.Digest(nil, "") {
					t.Errorf("%s with %+v is restored from group %q as %s with %+v", source.Config.Config, extras, stored.Group, restored.Config.Config, restored.Extras())
				}
			}
		}
	}
}

func TestHowARunsFilesTravelledIsInNoDigest(t *testing.T) {
	plain := testContent(t, `{"group":"script","config":"run"}`, nil).Source
	want := filled(t, plain.WithExtras(wire.Extras{Files: "f"})).Digest(nil, "")
	run, err := filled(t, plain.WithExtras(wire.Extras{Files: "f", PackedFiles: true})).Derive("site", nil, nil)
	if err != nil || !run.Extras().PackedFiles {
		t.Fatalf("the run has %+v (%v)", run.Extras(), err)
	}
	if got := Restore(throughHeat(t, run)).Digest(nil, ""); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
