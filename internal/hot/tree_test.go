package hot

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

const version = "heat_template_version: 2018-08-31\n"

func writeTree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "@DIR@", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readFiles(t testing.TB, files map[string]string, template string, environments ...string) (Tree, error) {
	t.Helper()
	dir := writeTree(t, files)
	var paths []string
	for _, name := range environments {
		paths = append(paths, filepath.Join(dir, name))
	}
	return ReadTree(filepath.Join(dir, template), paths)
}

func TestReadTreeFollowsReferencesFromTheFileThatNamesThem(t *testing.T) {
	const v = `{"heat_template_version":"2018-08-31",`
	got, err := readFiles(t, map[string]string{
		"app/main.yaml": version + `a: [{type: ./lib/web.yaml}, {get_file: run.sh}, {get_file: ../run.sh}, {type: "http://127.0.0.1/r.yaml"}]
b: [{get_file: "file://@DIR@/other/run.sh"}, {get_file: my%20logo.png}, {get_file: lib/inline.yaml}, {type: string}]`,
		"app/lib/web.yaml":     version + "a: [{get_file: run.sh}, {resource_def: {type: deep/db.yaml}}]\nb: &n run.sh\nc: {get_file: *n}",
		"app/lib/deep/db.yaml": version + "a: {get_file: ../../run.sh}",
		"app/lib/inline.yaml":  version + "a: {get_file: run.sh}",
		"app/run.sh":           "top\r\n",
		"app/lib/run.sh":       "lib",
		"app/my logo.png":      "\x89PNG\x1a",
		"run.sh":               "outside",
		"other/run.sh":         "elsewhere",
		"envs/prod.yaml": `resource_registry:
  base_url: ../app/lib
  My::DB: deep/db.yaml
  My::Alias: OS::Heat::None
  resources:
    web: {hooks: pre-create, restricted_actions: replace, My::DB: web.yaml}
    far: {base_url: "http://127.0.0.1/t", My::DB: ../db.yaml}`,
	}, "app/main.yaml", "envs/prod.yaml")
	want := Tree{
		Template: v + `"a":[{"type":"lib/web.yaml"},{"get_file":"run.sh"},{"get_file":"external/run.sh"},{"type":"http://127.0.0.1/r.yaml"}],` +
			`"b":[{"get_file":"external/2/run.sh"},{"get_file":"my logo.png"},{"get_file":"lib/inline.yaml"},{"type":"string"}]}`,
		Files: map[string]string{
			"lib/web.yaml":      v + `"a":[{"get_file":"lib/run.sh"},{"resource_def":{"type":"lib/deep/db.yaml"}}],"b":"run.sh","c":{"get_file":"lib/run.sh"}}`,
			"lib/deep/db.yaml":  v + `"a":{"get_file":"run.sh"}}`,
			"lib/inline.yaml":   v + `"a":{"get_file":"lib/run.sh"}}`,
			"run.sh":            "top\r\n",
			"lib/run.sh":        "lib",
			"my logo.png":       "iVBORxo=\n",
			"external/run.sh":   "outside",
			"external/2/run.sh": "elsewhere",
		},
		Environment: `{"resource_registry":{"My::DB":"lib/deep/db.yaml","My::Alias":"OS::Heat::None","resources":{` +
			`"web":{"hooks":"pre-create","restricted_actions":"replace","My::DB":"lib/web.yaml"},"far":{"My::DB":"http://127.0.0.1/db.yaml"}}}}`,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
	}
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(charset.BOM + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEverySpellingGivesTheSameTree(t *testing.T) {
	const plain = version + "a: {text: \"é\\n\"}\nb:\n  text: |\n    é\n"
	const want = `{"heat_template_version":"2018-08-31","a":{"text":"é\n"},"b":{"text":"é\n"}}`
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	for name, text := range map[string]string{
		"plain":           plain,
		"quoted date":     strings.Replace(plain, "2018-08-31", "'2018-08-31'", 1),
		"Notepad":         charset.BOM + windows,
		"UTF-16 LE":       inUTF16(binary.LittleEndian, windows),
		"UTF-16 BE":       inUTF16(binary.BigEndian, windows),
		"JSON":            want,
		"JSON with a BOM": charset.BOM + strings.ReplaceAll(want, ",", ",\r\n\t"),
		"anchors":         "# note\n---\n" + version + "a: &a {text: \"é\\n\"}\nb: {<<: *a}\n",
	} {
		files := map[string]string{"main.yaml": version + "x: [{type: a.yaml}, {get_file: b.yaml}]", "a.yaml": text, "b.yaml": text}
		top, topErr := readFiles(t, files, "a.yaml")
		nested, err := readFiles(t, files, "main.yaml")
		if topErr != nil || err != nil || top.Template != want || nested.Files["a.yaml"] != want || nested.Files["b.yaml"] != want {
			t.Errorf("%s: %v, %v, %+v, %+v", name, topErr, err, top, nested)
		}
	}
}

func TestTextThatWouldNotWorkIsKeptWithAWarning(t *testing.T) {
	const script = "#!/bin/sh\necho é\n"
	for _, c := range []struct{ text, want string }{
		{inUTF16(binary.LittleEndian, script), "gives it in base64"},
		{"#!/bin/sh\necho \xe9\n", "gives it in base64"},
		{charset.BOM + script, "byte order mark"},
		{strings.ReplaceAll(script, "\n", "\r\n"), "carriage return"},
	} {
		got, err := readFiles(t, map[string]string{"main.yaml": version + "a: [get_file: run.sh, get_file: run.sh]", "run.sh": c.text}, "main.yaml")
		if err != nil || got.Files["run.sh"] != plainText([]byte(c.text)) || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], c.want) {
			t.Errorf("%q: got %+v, %v; want a warning with %q", c.text, got, err, c.want)
		}
	}
}

func TestWhatIsNoPathIsNotShown(t *testing.T) {
	template := filepath.Join(writeTree(t, map[string]string{"main.yaml": version}), "main.yaml")
	for text, want := range map[string]string{
		"parameters:\n  password: hunter2\n": "is a file's content",
		`{"parameters": {"a": "hunter2"}}`:   "is a file's content",
		"https://me:hunter2@example.test/a":  "is a URL",
	} {
		_, asTemplate := ReadTree(text, nil)
		_, asEnvironment := ReadTree(template, []string{text})
		for argument, err := range map[string]error{"path": asTemplate, "environment_paths[0]": asEnvironment} {
			if err == nil || !strings.HasPrefix(err.Error(), argument+" "+want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q as %s: got %v", text, argument, err)
			}
		}
	}
}

func TestEnvironmentsMergeByHeatsRules(t *testing.T) {
	got, err := readFiles(t, map[string]string{
		"main.yaml": version + `parameters:
  {map: {type: json}, deep: {type: json}, flat: {type: json}, list: {type: comma_delimited_list}, text: {type: string}, count: {type: number}, kept: {type: string}}`,
		"child.yaml": version + "parameters: {inner: {type: string}}",
		"1.yaml": `parameter_merge_strategies: {deep: deep_merge, flat: merge, list: merge, text: merge, count: merge}
parameters: {map: {a: 1}, deep: {a: {x: [1]}}, flat: {a: {x: 1}, b: 1}, list: "a,b", text: a, count: 1, kept: one}
parameter_defaults: {inner: one}
resource_registry: {A::A: child.yaml, resources: {a: {hooks: pre-create}}}`,
		"2.yaml": "# empty\n",
		"3.yaml": `parameters: {map: {b: 2}, deep: '{"a": {"x": [2]}}', flat: {a: {z: 2}}, list: [c], text: b, count: 2.5, kept: null, cuont: 1}
parameter_defaults: {inner: two, unused: 1}
resource_registry: {B::B: A::A, resources: {b: {hooks: pre-update}}}
event_sinks:`,
	}, "main.yaml", "1.yaml", "2.yaml", "3.yaml")
	const want = `{"parameters":{"map":{"b":2},"deep":{"a":{"x":[1,2]}},"flat":{"a":{"z":2},"b":1},"list":["a","b","c"],"text":"ab","count":3.5,"kept":"one"},` +
		`"parameter_defaults":{"inner":"two"},"resource_registry":{"A::A":"child.yaml","resources":{"b":{"hooks":"pre-update"}},"B::B":"A::A"}}`
	if err != nil || got.Environment != want {
		t.Errorf("%v\n got %s\nwant %s", err, got.Environment, want)
	}
	if len(got.Warnings) != 1 || !strings.HasSuffix(got.Warnings[0], `3.yaml:1: the template has no parameter "cuont", so its value is left out; did you mean "count"?`) {
		t.Errorf("warnings: %q", got.Warnings)
	}
}

func TestReadTreeNamesFileAndLine(t *testing.T) {
	nested := map[string]string{"main.yaml": version + "type: 0.yaml"}
	for i := range MaxNesting + 2 {
		nested[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("%stype: %d.yaml", version, i+1)
	}
	large := strings.Repeat("x", MaxFileSize)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"no template": {nil, "main.yaml: there is no such file"},
		"no version":  {map[string]string{"main.yaml": "resources: {}"}, "main.yaml:1: not a Heat template"},
		"missing": {map[string]string{"main.yaml": version + "type: a/b.yaml", "a/b.yaml": version + "\nget_file: gone.sh"},
			`b.yaml:3: cannot read "gone.sh"`},
		"missing in JSON": {map[string]string{"main.yaml": "{\"heat_template_version\": \"rocky\",\n\n\"get_file\": \"gone\"}"}, `main.yaml:3: cannot read "gone"`},
		"directory":       {map[string]string{"main.yaml": version + "get_file: ."}, "not a regular file"},
		"bad child":       {map[string]string{"main.yaml": version + "type: b.yaml", "b.yaml": version + "a: 1\n b: 2"}, "b.yaml:3: not valid YAML"},
		"cycle": {map[string]string{"main.yaml": version + "type: b.yaml", "b.yaml": version + "type: ./main.yaml"},
			"b.yaml:2: templates include each other in a cycle"},
		"section":  {map[string]string{"main.yaml": version, "env.yaml": "\nparamters: {}"}, `env.yaml:2: an environment has no section "paramters"; did you mean "parameters"?`},
		"registry": {map[string]string{"main.yaml": version, "env.yaml": "resource_registry:\n  A::B: gone.yaml"}, `env.yaml:2: cannot read "gone.yaml"`},
		"strategy": {map[string]string{"main.yaml": version + "parameters: {a: {type: json}}", "env.yaml": "parameters: {a: {}}\nparameter_merge_strategies: {a: deep}"},
			`env.yaml:2: "deep" is not a merge strategy`},
		"nesting":    {nested, ".yaml:2: templates are nested deeper than the limit of 32"},
		"large file": {map[string]string{"main.yaml": version + "get_file: a", "a": large + "x"}, "larger than the limit of 8 MiB"},
		"large tree": {map[string]string{"main.yaml": version + "x: [get_file: a, get_file: b, get_file: c, get_file: d]", "a": large, "b": large, "c": large, "d": large},
			"main.yaml:2: the template and its files are larger than the limit of 32 MiB"},
	} {
		if _, err := readFiles(t, c.files, "main.yaml", "env.yaml"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// Whatever the reader accepts must be readable again, equal itself, and hold every local file that it names.
func FuzzReadTree(f *testing.F) {
	f.Add(version+"type: b.yaml", version+"get_file: env.yaml", "resource_registry: {A::B: b.yaml}")
	f.Add(version+"a: &a {type: b.yaml}\nb: {<<: *a}", version+"type: main.yaml", "")
	f.Add(version+"parameters: {a: {type: json}}", "\xff\xfe", "parameters: {a: {b: [1]}}\nparameter_merge_strategies: {default: deep_merge}")
	f.Add(`{"heat_template_version": 1.5e3, "get_file": "b.yaml"}`, "\x00", "event_sinks: [{type: x}]")
	for text := range parseCases {
		f.Add(version+text, text, text)
	}
	f.Fuzz(func(t *testing.T, main, child, environment string) {
		dir := writeTree(t, map[string]string{"main.yaml": main, "b.yaml": child, "env.yaml": environment})
		environmentPath := filepath.Join(dir, "env.yaml")
		tree, err := ReadTree(filepath.Join(dir, "main.yaml"), []string{environmentPath, environmentPath})
		if err != nil {
			if !strings.Contains(err.Error(), dir) {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		bundle := mustBundle(t, tree.Template, tree.Environment, tree.Files)
		if !bundle.SatisfiedBy(bundle) {
			t.Fatalf("differs from itself: %+v", tree)
		}
		if name, ok := bundle.Template["get_file"].(string); ok && !isRemote(name) {
			if _, held := tree.Files[name]; !held {
				t.Fatalf("%q is not among the files: %+v", name, tree)
			}
		}
	})
}
