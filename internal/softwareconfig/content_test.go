package softwareconfig

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestCoerceLosesNothing(t *testing.T) {
	const refused = ""
	for _, test := range [][3]string{
		{"String", `8080`, `"8080"`}, {"String", `true`, `"true"`}, {"String", `""`, `""`}, {"String", `[1]`, refused},
		{"Number", `"80\n"`, `80`}, {"Number", `""`, `null`}, {"Number", `"0644"`, refused}, {"Number", `"1,5"`, refused}, {"Number", `true`, refused},
		{"Boolean", `"True"`, `true`}, {"Boolean", `"yes"`, refused}, {"Boolean", `1`, refused},
		{"CommaDelimitedList", `"a,b"`, `["a","b"]`}, {"CommaDelimitedList", `""`, `[]`}, {"CommaDelimitedList", `{}`, refused},
		{"Json", `"{\"a\": 1}"`, `{"a":1}`}, {"Json", `[]`, `[]`}, {"Json", `"hunter2"`, refused},
	} {
		value, _ := jsonvalue.Decode([]byte(test[1]))
		got, err := Coerce(test[0], value)
		if err != nil && (test[2] != refused || strings.Contains(err.Error(), "hunter2")) || err == nil && string(jsonvalue.Canonical(got)) != test[2] {
			t.Errorf("%s from %s gives %v, %v; want %s", test[0], test[1], got, err, test[2])
		}
	}
}

func TestANameThatARunSetsTakesNoValue(t *testing.T) {
	for name, refused := range map[string]bool{"deploy_action": true, "deploy_attempt": true, "heat_outputs_path": true, "deploy_env": false} {
		if err := CheckValueName(name); (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
	// Stored digests cover a declared input of this name.
	if declared := testContent(t, `{"inputs":[{"name":"deploy_attempt"}]}`, nil); declared.Digest(nil, "") == testContent(t, `{}`, nil).Digest(nil, "") {
		t.Error("the digest leaves out deploy_attempt")
	}
}

func testContent(t *testing.T, config string, values map[string]any) Content {
	var stored wire.Config
	if err := json.Unmarshal([]byte(config), &stored); err != nil {
		t.Fatal(err)
	}
	filled, err := Fill(SourceOf(stored), values)
	if err != nil {
		t.Fatal(err)
	}
	return filled
}

// A changed recipe would run every deployment again after a provider upgrade.
func TestTheDigestIsStableAndCoversWhatRuns(t *testing.T) {
	const config = `{"name":"a","group":"script","config":"run","inputs":[{"name":"port","type":"Number","default":80}],"outputs":[{"name":"url"}]}`
	base := testContent(t, config, nil).Digest(nil, "")
	if want := "sha256:4ec026f0a69fb62a9662223b59fa901066bbb17c862f98e80e9ae63eba4bdf0e"; base != want {
		t.Errorf("digest %s, want %s", base, want)
	}
	edited := func(old, updated string) string {
		return testContent(t, strings.Replace(config, old, updated, 1), nil).Digest(nil, "")
	}
	for name, digest := range map[string]string{
		"name":               edited(`"a"`, `"b"`),
		"description":        edited(`"url"`, `"url","description":"d"`),
		"empty options":      edited(`"group"`, `"options":{},"group"`),
		"the default, given": testContent(t, config, map[string]any{"port": "80.0"}).Digest(nil, ""),
	} {
		if digest != base {
			t.Errorf("%s changes the digest", name)
		}
	}
	for name, digest := range map[string]string{
		"text": edited("run", "walk"), "default": edited("80", "81"), "output": edited("url", "uri"), "group": edited("script", "other"),
		"options":  edited(`"group"`, `"options":{"a":1},"group"`),
		"triggers": testContent(t, config, nil).Digest("x", ""),
		"secrets":  testContent(t, config, nil).Digest(nil, "1"),
	} {
		if digest == base {
			t.Errorf("%s does not change the digest", name)
		}
	}
}

func TestADerivedConfigHoldsAllThatDeleteNeeds(t *testing.T) {
	wanted := testContent(t, `{"group":"custom","config":[{"get_input":"data"},{"get_input":"deploy_action"},{"get_input":"key"},{"get_input":"absent"}],
		"inputs":[{"name":"data","type":"Json"},{"name":"key"},{"name":"deploy_env","default":"prod"}]}`,
		map[string]any{"data": map[string]any{"get_input": "deploy_env"}})
	derive := func(c Content, action string) wire.Config {
		derived, err := c.Derive("d", []wire.Input{wire.TextInput(wire.InputAction, action)}, []string{"key"})
		if err != nil {
			t.Fatal(err)
		}
		return derived
	}
	for _, stored := range []wire.Config{derive(wanted, "CREATE"), wanted.Inactive("d", "server")} {
		restored := Restore(stored)
		got := derive(restored, "DELETE")
		if string(got.Config) != `[{"get_input":"deploy_env"},"DELETE",{"get_input":"key"},null]` || got.Group != "custom" ||
			got.InputText("deploy_env") != "prod" || restored.Digest(nil, "") != wanted.Digest(nil, "") {
			t.Errorf("DELETE runs %s in group %s", got.Config, got.Group)
		}
	}
}

func TestAnInputsValueIsNeverEvaluated(t *testing.T) {
	secrets := map[string]json.RawMessage{"key": wire.Quote("hunter2")}
	lookalike := map[string]any{"get_input": "key"}
	for _, test := range []struct {
		config        string
		data          any
		want          string
		needsNewAgent bool
	}{
		{`[{"get_input":"data"},{"get_input":"key"},{"get_input":"absent"}]`, lookalike, `[{"get_input":"key"},"hunter2",null]`, true},
		{`[{"get_input":"data"}]`, []any{lookalike}, `[[{"get_input":"key"}]]`, true},
		{`[{"get_input":{"get_input":"word"}}]`, nil, `[{"get_input":"key"}]`, true},
		{`[{"get_input":"data"},{"get_input":"key"}]`, map[string]any{"get_input": "word"}, `[{"get_input":"word"},"hunter2"]`, false},
		{`[{"get_input":"key"}]`, lookalike, `["hunter2"]`, false},
	} {
		wanted := testContent(t, `{"group":"custom","inputs":[{"name":"data","type":"Json"}],"config":`+test.config+`}`, map[string]any{"data": test.data, "word": "key"})
		derived, err := wanted.Derive("d", nil, []string{"key"})
		if err != nil {
			t.Fatal(err)
		}
		run, err := hookspec.ResolveSecrets(derived, secrets)
		if err != nil || string(run.Config) != test.want || run.Group != "custom" {
			t.Errorf("%s runs as %s in group %q, %v; want %s", test.config, run.Config, run.Group, err, test.want)
		}
		if (derived.Group != "custom") != test.needsNewAgent || Restore(derived).Digest(nil, "") != wanted.Digest(nil, "") {
			t.Errorf("%s is stored as %+v", test.config, derived)
		}
	}
}

func TestAConfigThatHeatDerivedIsNotResolvedAgain(t *testing.T) {
	source := testContent(t, `{"group":"custom","config":[{"get_input":"data"}],"inputs":[{"name":"data","type":"Json"}]}`,
		map[string]any{"data": map[string]any{"get_input": "word"}, "word": "other"})
	byHeat := source.Config
	byHeat.Config = json.RawMessage(`[{"get_input":"word"}]`)
	deleting, err := Restore(byHeat).Derive("d", nil, nil)
	if err != nil || string(deleting.Config) != string(byHeat.Config) || Restore(byHeat).Digest(nil, "") != source.Digest(nil, "") {
		t.Errorf("DELETE runs %s, %v; or an import has another digest than its source", deleting.Config, err)
	}
}

func TestAnInputWithAPuppetReferenceIsRefused(t *testing.T) {
	config := wire.Config{Group: "puppet", Config: json.RawMessage(`{"components":[{"type":"class","name":"a","attributes":{"x":{"get_input":"data"}}}]}`)}
	_, err := Fill(SourceOf(config), map[string]any{"data": map[string]any{"__ref": "password"}})
	if wrong, _ := errors.AsType[*InputError](err); wrong == nil || wrong.Name != "data" {
		t.Errorf("got %v", err)
	}
}

// Older agents and the stock one do not add -e themselves.
func TestAScriptWithNoShebangIsSentWithOne(t *testing.T) {
	component := func(script string) string {
		return `{"configs":[{"actions":"CREATE","config":"` + script + `","tool":"script"},{"actions":"DELETE","config":"text","tool":"puppet"}]}`
	}
	for _, test := range [][3]string{
		{"script", `"false"`, `"#!/bin/sh  -e\nfalse"`},
		{"script", `{"get_input":"body"}`, `"#!/bin/sh  -e\nfalse"`},
		{"script", `"#!/bin/sh\nfalse"`, `"#!/bin/sh\nfalse"`},
		{"puppet", `"false"`, `"false"`},
		{"component", component("false"), component(`#!/bin/sh  -e\nfalse`)},
	} {
		wanted := testContent(t, `{"group":"`+test[0]+`","config":`+test[1]+`}`, map[string]any{"body": "false"})
		derived, err := wanted.Derive("d", nil, nil)
		if err != nil || string(derived.Config) != test[2] || Restore(derived).Digest(nil, "") != wanted.Digest(nil, "") {
			t.Errorf("%s is sent as %s, %v, or its digest has changed; want %s", test[1], derived.Config, err, test[2])
		}
		if script, _ := hookspec.ParseScript(derived); test[1] == `"false"` && script != "false" {
			t.Errorf("the agent runs %q, whose lines have moved", script)
		}
	}
}

func TestHowAFileWasSavedChangesNeitherWhatIsSentNorTheDigest(t *testing.T) {
	const clean = `one\ntwo\n`
	for _, config := range []string{
		`{"group":"script","config":"TEXT"}`, `{"group":"ansible","config":"TEXT"}`, `{"group":"puppet","config":"TEXT"}`,
		`{"group":"puppet","config":{"manifests":["TEXT","TEXT"]}}`,
		`{"group":"component","config":{"configs":[{"config":"TEXT","tool":"script"},{"config":{"manifests":["TEXT"]},"tool":"puppet"}]}}`,
	} {
		with := func(text string) Content { return testContent(t, strings.ReplaceAll(config, "TEXT", text), nil) }
		want, _ := with(clean).Derive("d", nil, nil)
		for _, text := range []string{`one\r\ntwo\r\n`, `\ufeffone\r\ntwo\r\n`, `\ufeff` + clean, `one\r\ntwo\n`} {
			saved := with(text)
			got, err := saved.Derive("d", nil, nil)
			if digest := with(clean).Digest(nil, ""); err != nil || string(got.Config) != string(want.Config) || saved.Digest(nil, "") != digest || Restore(got).Digest(nil, "") != digest {
				t.Errorf("%s is sent as %s, %v, or has a digest of its own", saved.Config.Config, got.Config, err)
			}
			released, mixed := saved.digest(saved.Config.Config, nil, ""), text == `one\r\ntwo\n`
			if !saved.HasDigest(released, nil, "") || !mixed && !with(clean).HasDigest(released, nil, "") || with("other").HasDigest(released, nil, "") {
				t.Errorf("%s is not told by the digest that 0.2.0 stored", saved.Config.Config)
			}
		}
	}
}

func TestACarriageReturnThatIsDataIsSent(t *testing.T) {
	for group, body := range map[string]string{"script": `"#!/bin/sh\ncat <<E\na\r\nE\n"`, "custom": `"\ufeffa\r\n"`, "json-file": `{"/b":"a\r\n","/a":1}`} {
		content := testContent(t, `{"group":"`+group+`","config":`+body+`}`, nil)
		without := testContent(t, `{"group":"`+group+`","config":`+strings.ReplaceAll(body, `\r`, "")+`}`, nil)
		if got, err := content.Derive("d", nil, nil); err != nil || string(got.Config) != body || content.HasDigest(without.Digest(nil, ""), nil, "") {
			t.Errorf("%s is sent as %s, %v, or its CR does not count", body, got.Config, err)
		}
	}
}
