package hookspec

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func hookConfig(t testing.TB, group, config, options string) wire.Config {
	t.Helper()
	parsed := wire.Config{Group: group, Config: json.RawMessage(config), Outputs: []wire.Output{{Name: "url"}}}
	if options != "" {
		if err := json.Unmarshal([]byte(options), &parsed.Options); err != nil {
			t.Fatal(err)
		}
	}
	return parsed
}

var acceptedHookConfigs = []struct{ group, config, options string }{
	{"script", `"#!/bin/sh\ntrue"`, `{"anything": 1}`},
	{"script", `null`, ``},
	{"script", `{"get_input": "body"}`, ``},
	{"salt", `{"any": ["shape"]}`, `{"modules": 1}`},
	{"puppet", `"include a"`, `{"enable_hiera": "True", "enable_facter": 0, "tags": false, "modulepath": "/a:/b", "site_note": {}, "module": "x"}`},
	{"puppet", `{"manifests": ["a", {"get_input": "b"}], "components": null}`, `{"puppet_version": 7, "tags": ["a", "b"]}`},
	{"puppet", `{"get_input": "all"}`, `{"modules": {"get_input": "m"}, "exports": {"url": {"get_input": "e"}, "gone": null}}`},
	{"puppet", `{"components": [{"get_input": "c"}, {"type": {"get_input": "t"}, "name": {"get_input": "n"}, "attributes": {"get_input": "a"}}]}`, ``},
	{"puppet", `{"components": [{"type": "class", "name": "::a::b", "title": null, "attributes": {"x": [{"__ref": "$::a::y"}, {"__ref": {"get_input": "r"}}]}},
		{"type": "definition", "name": "File", "title": ["/a", {"get_input": "t"}]}]}`, ``},
	{"puppet", `""`, `{"modules": [{"name": "a", "source": "git@example.test:a.git", "branch": "release/1.x", "sha": {"get_input": "s"}}],
		"exports": {"url": {"resource": "A::B", "title": "^web-\\d+"}}}`},
	{"ansible", `"- hosts: all"`, `{"tags": "", "inventory": null, "skip_tags": "a,b"}`},
	{"ansible", `{}`, ``},
	{"ansible", `[{"hosts": "all"}, {"get_input": "play"}]`, ``},
	{"json-file", `{"/a/b.json": null, "etc/c.json": {"get_input": "c"}}`, ``},
	{"json-file", `""`, ``},
	{"component", `{"configs": [{"actions": ["CREATE"], "tool": "script", "config": "true", "note": 1},
		{"actions": "DELETE", "tool": "chef", "config": {}}, {"actions": {"get_input": "a"}, "tool": {"get_input": "t"}, "config": 1}]}`, ``},
}

func TestCheckAccepts(t *testing.T) {
	for _, test := range acceptedHookConfigs {
		if err := Check(hookConfig(t, test.group, test.config, test.options)); err != nil {
			t.Errorf("%s %s %s: %v", test.group, test.config, test.options, err)
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	components := func(items string) string { return `{"components": [` + items + `]}` }
	module := func(more string) string { return `{"modules": [{"name": "a", "source": "/a"` + more + `}]}` }
	entry := func(fields string) string { return `{"configs": [{` + fields + `}]}` }
	for _, test := range []struct{ group, config, options, want string }{
		{"script", `["hunter2"]`, ``, "config must be text, not a list"},
		{"puppet", `["hunter2"]`, ``, "config must be a manifest, or an object"},
		{"puppet", `{"manifest": []}`, ``, `did you mean "manifests"?`},
		{"puppet", `{"manifests": [], "components": []}`, ``, "exactly one of: manifests, components"},
		{"puppet", `{"manifests": "hunter2"}`, ``, "config.manifests must be a list"},
		{"puppet", `{"manifests": [null]}`, ``, "config.manifests[0] is required"},
		{"puppet", components(`{"type": "clas", "name": "a"}`), ``, `config.components[0].type is not a type of component; did you mean "class"?`},
		{"puppet", components(`{"type": "hunter2", "name": "a"}`), ``, "use one of: class, definition"},
		{"puppet", components(`{"type": "class"}`), ``, "config.components[0].name is required"},
		{"puppet", components(`{"type": "class", "name": "hunter2': }"}`), ``, "must be a Puppet name"},
		{"puppet", components(`{"type": "class", "name": "a", "title": "hunter2"}`), ``, "a class has none"},
		{"puppet", components(`{"type": "class", "name": "a", "attribute": {}}`), ``, `did you mean "attributes"?`},
		{"puppet", components(`{"type": "class", "name": "a", "attributes": {"stage": "hunter2"}}`), ``, "a stage of its own"},
		{"puppet", components(`{"type": "class", "name": "a", "attributes": {"a b": 1}}`), ``, "not the name of a Puppet parameter"},
		{"puppet", components(`{"type": "class", "name": "a", "attributes": {"x": [{"__ref": "hunter2()"}]}}`), ``, "attributes.x[0].__ref must be the name of a variable"},
		{"puppet", components(`{"type": "class", "name": "a", "attributes": {"x": {"__ref": "a::b", "y": 1}}}`), ``, `unknown key "y"`},
		{"puppet", components(`{"type": "class", "name": "a"}, {"type": "class", "name": "::A"}`), ``, "repeats config.components[0].name"},
		{"puppet", components(`{"type": "definition", "name": "a"}`), ``, "title is required"},
		{"puppet", components(`{"type": "definition", "name": "a", "title": []}`), ``, "at least one title"},
		{"puppet", `""`, `{"modules": [{"name": "../hunter2", "source": "/a"}]}`, "options.modules[0].name must be a module's short name"},
		{"puppet", `""`, `{"modules": [{"name": "a"}]}`, "options.modules[0].source is required"},
		{"puppet", `""`, `{"modules": [{"name": "a", "source": "--hunter2"}]}`, "URL or path"},
		{"puppet", `""`, module(`}, {"name": "a", "source": "/b"`), "repeats options.modules[0].name"},
		{"puppet", `""`, module(`, "brnach": "main"`), `did you mean "branch"?`},
		{"puppet", `""`, module(`, "branch": "--hunter2"`), "branch or tag"},
		{"puppet", `""`, module(`, "sha": "hunter2"`), "a tag goes in branch"},
		{"puppet", `""`, `{"exports": {"urls": {"file": "/a"}}}`, `options.exports.urls is not a declared output; did you mean "url"?`},
		{"puppet", `""`, `{"exports": {"url": {"file": "hunter2"}}}`, "absolute path"},
		{"puppet", `""`, `{"exports": {"url": {"file": "/a", "variable": "a::b"}}}`, "exactly one of"},
		{"puppet", `""`, `{"exports": {"url": {"file": "/a", "title": "a"}}}`, "goes only with resource"},
		{"puppet", `""`, `{"exports": {"url": {"resource": "A", "title": "(hunter2"}}}`, "not a regular expression: missing closing )"},
		{"puppet", `""`, `{"puppet_version": 7.1}`, "puppet_version must be text"},
		{"ansible", `{"hosts": "hunter2"}`, ``, "a list of plays"},
		{"ansible", `["hunter2"]`, ``, "config[0] must be an object"},
		{"ansible", `""`, `{"tags": 3}`, "options.tags must be a list"},
		{"json-file", `"hunter2"`, ``, "config must be an object"},
		{"json-file", `{"port": "hunter2"}`, ``, "must be the path of a file"},
		{"component", `"hunter2"`, ``, "config must be an object"},
		{"component", `{"config": []}`, ``, `did you mean "configs"?`},
		{"component", entry(`"action": ["CREATE"], "tool": "script", "config": ""`), ``, `did you mean "actions"?`},
		{"component", entry(`"actions": ["create"], "tool": "script", "config": ""`), ``, `did you mean "CREATE"?`},
		{"component", entry(`"actions": ["CREATE"], "config": ""`), ``, "config.configs[0].tool is required"},
		{"component", entry(`"actions": ["CREATE"], "tool": "component", "config": ""`), ``, "do not nest"},
		{"component", entry(`"actions": ["CREATE"], "tool": "puppet", "config": {"manifest": []}`), ``, `config.configs[0].config has an unknown key`},
	} {
		err := Check(hookConfig(t, test.group, test.config, test.options))
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s %s %s:\n got %v\nwant %s, and no value", test.group, test.config, test.options, err, test.want)
		}
	}
}

func TestSettingsThatNoHookReadsAreRefused(t *testing.T) {
	component := func(tool, more string) string {
		return `{"configs": [{"actions": "CREATE", "tool": "script", "config": ""` + more + `}, {"actions": "DELETE", "config": "", "tool": ` + tool + `}]}`
	}
	const accepted = ""
	for _, test := range []struct{ group, config, options, want string }{
		{"script", `""`, `{"user": "hunter2"}`, `options has the key "user", but this config's hook takes no options`},
		{"json-file", `{}`, `{"mode": "hunter2"}`, `"mode"`},
		{"puppet", `""`, `{"enable_heira": true}`, `did you mean "enable_hiera"?`},
		{"puppet", `""`, `{"module": [{}]}`, `did you mean "modules"?`},
		{"puppet", `""`, `{"noop": true}`, `unknown key "noop"; use one of: enable_debug,`},
		{"ansible", `""`, `{"enable_hiera": false}`, `unknown key "enable_hiera"`},
		{"component", component(`"ansible"`, ``), `{"modules": []}`, `unknown key "modules"`},
		{"component", component(`"chef"`, `, "user": "hunter2"`), ``, `config.configs[0] has an unknown key "user"`},
		{"component", component(`"puppet"`, ``), `{"modules": []}`, accepted},
		{"component", component(`"chef"`, ``), `{"kitchen": 1}`, accepted},
		{"component", component(`{"get_input": "t"}`, ``), `{"kitchen": 1}`, accepted},
		{"component", `{"get_input": "all"}`, `{"kitchen": 1}`, accepted},
		{"salt", `""`, `{"anything": 1}`, accepted},
		{"script", `""`, `{"user": null, "terraform_sensitive_outputs": ["url"]}`, accepted},
	} {
		err := CheckUnread(hookConfig(t, test.group, test.config, test.options))
		if (err == nil) != (test.want == accepted) || err != nil && (!strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s %s %s:\n got %v\nwant %q, and no value", test.group, test.config, test.options, err, test.want)
		}
	}
}

func TestEveryOptionOfHeatsOwnHooksHasAnEffect(t *testing.T) {
	parse := func(config wire.Config) [2]any {
		puppet, _ := ParsePuppet(config)
		ansible, _ := ParseAnsible(config)
		return [2]any{puppet, ansible}
	}
	for i, hook := range []struct{ group, options string }{
		{"puppet", `{"enable_facter": false, "enable_hiera": true, "enable_debug": true, "enable_verbose": true, "modulepath": "/a", "tags": "a"}`},
		{"ansible", `{"tags": "a", "skip_tags": "a", "modulepath": "/a", "callback_plugins": "/a", "inventory": "a"}`},
	} {
		for name, value := range hookConfig(t, hook.group, `""`, hook.options).Options {
			config := hookConfig(t, hook.group, `""`, `{"`+name+`": `+string(value)+`}`)
			if err := CheckUnread(config); err != nil || reflect.DeepEqual(parse(config)[i], parse(hookConfig(t, hook.group, `""`, ``))[i]) {
				t.Errorf("%s ignores or refuses %s: %v", hook.group, name, err)
			}
		}
	}
}

func TestAnInputCannotBringAPuppetReference(t *testing.T) {
	values := map[string]json.RawMessage{"odd": json.RawMessage(`{"a": [{"__ref": "password"}]}`), "name": wire.Quote("__ref")}
	class := func(attributes string) string {
		return `{"components": [{"type": "class", "name": "a", "attributes": ` + attributes + `}]}`
	}
	for _, test := range []struct{ group, config, want string }{
		{"puppet", class(`{"x": [{"get_input": "odd"}]}`), "odd"},
		{"puppet", class(`{"get_input": "odd"}`), "odd"},
		{"component", `{"configs": [{"actions": "CREATE", "tool": "puppet", "config": ` + class(`{"x": {"get_input": "odd"}}`) + `}]}`, "odd"},
		{"puppet", class(`{"x": {"__ref": {"get_input": "name"}}, "y": {"get_input": "name"}}`), ""},
		{"json-file", `{"/a.json": {"attributes": {"get_input": "odd"}}}`, ""},
	} {
		config := hookConfig(t, test.group, test.config, ``)
		if got, _ := InputWithReference(config, values); got != test.want {
			t.Errorf("%s: got %q, want %q", test.config, got, test.want)
		}
		if _, err := ResolveSecrets(config, values); errors.Is(err, ErrReferenceInValue) != (test.want != "") {
			t.Errorf("%s, as a secret: %v", test.config, err)
		}
	}
}

func TestNodeRefusesAnUnresolvedInput(t *testing.T) {
	if _, err := ParsePuppet(hookConfig(t, "puppet", `{"manifests": [{"get_input": "a"}]}`, ``)); err == nil {
		t.Error("the reference was taken for an empty manifest")
	}
}

func TestPuppetFlagsReadAsUsersMeanThem(t *testing.T) {
	puppet, err := ParsePuppet(hookConfig(t, "puppet", `""`, `{"enable_facter": "false", "enable_hiera": "yes", "enable_debug": 0, "tags": ["a", "b"]}`))
	if err != nil || puppet.Facter || !puppet.Hiera || puppet.Debug || puppet.Tags != "a,b" {
		t.Errorf("got %+v, %v", puppet, err)
	}
}

// Whatever the plan lets through, the node must be able to read.
func FuzzCheck(f *testing.F) {
	for _, seed := range acceptedHookConfigs {
		f.Add(seed.group, seed.config, seed.options)
	}
	f.Fuzz(func(t *testing.T, group, body, options string) {
		config := hookConfig(t, group, body, "")
		_ = json.Unmarshal([]byte(options), &config.Options)
		if Check(config) != nil || strings.Contains(body+options, "get_input") {
			return
		}
		var err error
		switch group {
		case wire.GroupScript:
			_, err = ParseScript(config)
		case wire.GroupPuppet:
			_, err = ParsePuppet(config)
		case wire.GroupAnsible:
			_, err = ParseAnsible(config)
		case wire.GroupJSONFile:
			_, err = ParseJSONFiles(config)
		case wire.GroupComponent:
			_, _, err = SelectComponent(config, wire.ActionCreate)
		}
		if err != nil {
			t.Errorf("accepted at plan time, but: %v", err)
		}
	})
}

// A stack's deployment reaches the agent without passing through the provider.
func TestTheAgentCleansAManifestThatWasSavedOnWindows(t *testing.T) {
	for _, body := range []string{`"\ufeffinclude a\r\n"`, `{"manifests": ["\ufeffinclude a\r\n"]}`} {
		if puppet, err := ParsePuppet(hookConfig(t, "puppet", body, `{}`)); err != nil || puppet.Manifests[0] != "include a\n" {
			t.Errorf("%s gives %q, %v", body, puppet.Manifests, err)
		}
	}
}
