package hot

import (
	"maps"
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

func mustBundle(t *testing.T, templateText, environmentText string, files map[string]string) Bundle {
	t.Helper()
	template, err := ParseTemplate(templateText)
	if err != nil {
		t.Fatal(err)
	}
	environment, err := ParseEnvironment(environmentText)
	if err != nil {
		t.Fatal(err)
	}
	return NewBundle(template, environment.ResourceRegistry, files)
}

func TestBundlesCompareByWhatReferencesLeadTo(t *testing.T) {
	held := mustBundle(t, version+"a: {type: 'file:///x/a.yaml'}\nb: {type: 'http://127.0.0.1/r.yaml'}",
		"resource_registry: {A::B: 'file:///x/a.yaml', 'file:///x/a.yaml': 'file:///x/a.yaml', base_url: 'file:///x', resources: {web: {}}}",
		map[string]string{
			"file:///x/a.yaml":        `{"n": 1.0, "get_file": "file:///x/s", "heat_template_version": "2018-08-31"}`,
			"file:///x/s":             "echo",
			"file:///x/env.yaml":      "{}",
			"http://127.0.0.1/r.yaml": version,
		})
	const template = version + "b: {type: 'http://127.0.0.1/r.yaml'}\na: {type: a.yaml} # note"
	const registry = "resource_registry: {A::B: a.yaml}"
	for name, c := range map[string]struct {
		template, registry string
		files              map[string]string
		want               bool
	}{
		"same":          {template, registry, nil, true},
		"script":        {template, registry, map[string]string{"s": "echo\n"}, false},
		"child":         {template, registry, map[string]string{"a.yaml": version + "n: '1'\nget_file: s"}, false},
		"extra file":    {template, registry, map[string]string{"spare": ""}, false},
		"extra key":     {template + "\nc: null", registry, nil, false},
		"no registry":   {template, "", nil, false},
		"type, no file": {template, "resource_registry: {A::B: OS::Heat::None}", nil, false},
		"other URL":     {version + "a: {type: a.yaml}\nb: {type: 'http://127.0.0.1/s.yaml'}", registry, nil, false},
	} {
		files := map[string]string{"a.yaml": version + "get_file: s\nn: 1", "s": "echo"}
		maps.Copy(files, c.files)
		if got := mustBundle(t, c.template, c.registry, files).SatisfiedBy(held); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if used := slices.Sorted(maps.Keys(held.UsedFiles())); !slices.Equal(used, []string{"file:///x/a.yaml", "file:///x/s", "http://127.0.0.1/r.yaml"}) {
		t.Errorf("used files: %q", used)
	}
	if used := mustBundle(t, version+"get_file: {get_param: p}", "", held.Files).UsedFiles(); len(used) != len(held.Files) {
		t.Errorf("with a computed get_file: %q", used)
	}
}

func TestUsedFilesLeaveOutTheCLIsEnvironments(t *testing.T) {
	const values = `{"parameters": {"password": "swordfish"}}`
	files := map[string]string{"file:///x/env.yaml": values, "file:///x/named.json": values, "file:///x/s": "echo", "data.json": values}
	used := mustBundle(t, version+"a: {get_file: {get_param: p}}\nb: {get_file: 'file:///x/named.json'}", "", files).UsedFiles()
	if got := slices.Sorted(maps.Keys(used)); !slices.Equal(got, []string{"data.json", "file:///x/named.json", "file:///x/s"}) {
		t.Errorf("used files: %q", got)
	}
}

func TestNaturalValues(t *testing.T) {
	for _, c := range []struct {
		kind        ParameterType
		given, want string
	}{
		{String, `80`, `"80"`}, {String, `true`, `"True"`}, {Number, `"080"`, `80`}, {Number, `"1.50"`, `1.5`}, {Number, `"x"`, `"x"`},
		{Boolean, `"Yes"`, `true`}, {Boolean, `0`, `false`}, {List, `"a, b"`, `["a"," b"]`}, {List, `""`, `[]`}, {List, `[1,"a,b"]`, `["1","a,b"]`},
		{JSON, `"{\"a\": [1]}"`, `{"a":[1]}`}, {JSON, `"\"a\""`, `"\"a\""`}, {JSON, `""`, `""`}, {"", `"80"`, `"80"`},
	} {
		given, _ := jsonvalue.Decode([]byte(c.given))
		if got := string(jsonvalue.Canonical(Parameter{Type: c.kind}.Natural(given))); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.kind, c.given, got, c.want)
		}
	}
}

func TestCloudFormationParameters(t *testing.T) {
	template, err := ParseTemplate(`{"AWSTemplateFormatVersion": "2010-09-09", "Parameters": {"a": {"Type": "CommaDelimitedList", "NoEcho": "true", "Default": "x"}}}`)
	if got := template.Parameters()["a"]; err != nil || got != (Parameter{Type: List, Hidden: true, Default: "x"}) {
		t.Errorf("%+v, %v", got, err)
	}
}
