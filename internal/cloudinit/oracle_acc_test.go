//go:build acceptance

package cloudinit

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

type answer struct {
	Parts []struct {
		Type, Filename, Content string
		SavedAs                 string `json:"saved_as"`
	}
	Value json.RawMessage
	Error string
}

// ask puts a question to each release of cloud-init in turn, and yields each input's index with its answer.
func ask(t *testing.T, question string, inputs []string) iter.Seq2[int, answer] {
	return func(yield func(int, answer) bool) {
		for _, suite := range []string{"bookworm", "trixie"} {
			t.Log("asking the cloud-init of", suite)
			for i, got := range askSuite(t, suite, question, inputs) {
				if !yield(i, got) {
					return
				}
			}
		}
	}
}

//go:embed testdata/oracle.py
var oracle string

// askSuite uses the Python and the cloud-init library of one of the lab's machine roots: 22.4 in bookworm, 25 in trixie.
func askSuite(t *testing.T, suite, question string, inputs []string) []answer {
	t.Helper()
	cache, _ := os.UserCacheDir()
	root := cmp.Or(os.Getenv("LAB_NODE_ROOT"), filepath.Join(cache, "openstack-lab", "node-root"))
	if suite == "trixie" {
		root += "-trixie"
	}
	if _, err := os.Stat(root); err != nil {
		install := exec.CommandContext(t.Context(), "../../tools/lab/node", "install")
		install.Env = append(os.Environ(), "LAB_NODE_SUITE="+suite)
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	input, _ := json.Marshal(inputs)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "chroot", root, "/usr/bin/python3", "-B", "-c", oracle, question)
	command.Env, command.Stdin, command.Stderr = []string{"PYTHONUTF8=1"}, bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var answers []answer
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(inputs) {
		t.Fatalf("%d answers to %d inputs: %v", len(answers), len(inputs), err)
	}
	return answers
}

func (a answer) holds(want any) bool {
	got, err := jsonvalue.Decode(a.Value)
	return err == nil && jsonvalue.Equal(got, want)
}

func TestAccCloudInitRecoversEachPart(t *testing.T) {
	t.Parallel()
	var inputs []string
	var cases [][]Part
	for seed := range 300 {
		parts := anyParts.Example(seed)
		nested := slices.Clone(parts)
		for depth := 0; depth < seed%3; depth++ {
			cut := (len(nested) + 1) / 2
			nested = append(texts(mustRender(t, nested[:cut], Options{}).Text), nested[cut:]...)
		}
		encoded, _ := Encode(mustRender(t, nested, Options{}).Text, []string{"base64", "gzip+base64"}[seed%2])
		inputs, cases = append(inputs, encoded), append(cases, parts)
	}
	for seed, got := range ask(t, "bundle", inputs) {
		if len(got.Parts) != len(cases[seed]) {
			t.Fatalf("seed %d: %d parts, want %d", seed, len(got.Parts), len(cases[seed]))
		}
		lastIn, sawRuncmd := map[string]string{}, false
		for i, want := range cases[seed] {
			part := got.Parts[i]
			if part.Content != want.Content || part.Type != cmp.Or(want.ContentType, detect(want.Content)) {
				t.Fatalf("seed %d: part %d is %s %q, want %q", seed, i, part.Type, part.Content, want.Content)
			}
			if !strings.HasSuffix(strings.ReplaceAll(part.Filename, "/", "_"), strings.ReplaceAll(want.Filename, "/", "_")) {
				t.Fatalf("seed %d: part %d is named %q, want %q", seed, i, part.Filename, want.Filename)
			}
			directory, name := part.Type, part.SavedAs
			if part.Type == typeCloudConfig && !sawRuncmd {
				directory, name, sawRuncmd = typeScript, "runcmd", true
			}
			if directory != typeCloudConfig && name <= lastIn[directory] {
				t.Fatalf("seed %d: %q would not run after %q", seed, name, lastIn[directory])
			}
			lastIn[directory] = name
		}
	}
}

func TestAccCloudInitRecoversEachObject(t *testing.T) {
	t.Parallel()
	var inputs []string
	var objects []map[string]any
	generator := anyObject(3)
	for seed := range 1000 {
		object := generator.Example(seed)
		result, err := CloudConfig(object)
		if err != nil {
			t.Fatal(err)
		}
		inputs, objects = append(inputs, result.Text), append(objects, object)
	}
	for seed, got := range ask(t, "load", inputs) {
		if !got.holds(objects[seed]) {
			t.Fatalf("seed %d: read %s%s\nwant %s\nfrom:\n%s", seed, got.Value, got.Error, jsonvalue.Canonical(objects[seed]), inputs[seed])
		}
	}
}

// intended is the merge that the docs promise. ok is false where they promise nothing, as for a string that meets a list.
func intended(earlier, later any) (merged any, ok bool) {
	switch earlier := earlier.(type) {
	case []any:
		if list, isList := later.([]any); isList || later == nil {
			return append(slices.Clone(earlier), list...), true
		}
		return later, false
	case map[string]any:
		fields, isMap := later.(map[string]any)
		if !isMap && later != nil {
			return later, false
		}
		result := maps.Clone(earlier)
		for key, field := range fields {
			if old, found := result[key]; found {
				if field, ok = intended(old, field); !ok {
					return nil, false
				}
			}
			result[key] = field
		}
		return result, true
	}
	return later, true
}

func TestAccMergeFailsExactlyWhereCloudInitLosesAValue(t *testing.T) {
	t.Parallel()
	leafValue := rapid.SampledFrom([]any{"one", "two", true, false, nil, json.Number("7"), json.Number("8"), []any{"x"}, []any{"y", "z"}})
	keys := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	objects := rapid.SliceOfN(rapid.MapOfN(keys, rapid.OneOf(leafValue, rapid.MapOfN(keys, leafValue, 1, 2).AsAny()), 1, 2), 2, 3)
	var inputs []string
	var wants []any
	var failures []error
	for seed := range 1500 {
		var want any = map[string]any{}
		var contents []string
		var unchecked []*leaf
		promised := true
		for _, object := range objects.Example(seed) {
			config, _ := CloudConfig(object)
			contents = append(contents, config.Text)
			unchecked = append(unchecked, &leaf{Part: Part{Content: config.Text, ContentType: typeCloudConfig, MergeType: DefaultMergeType, Filename: "f"}})
			if promised {
				want, promised = intended(want, object)
			}
		}
		_, err := Multipart(texts(contents...), Options{})
		if !promised {
			if err == nil {
				t.Fatalf("seed %d: clashing types passed:\n%s", seed, strings.Join(contents, ""))
			}
			continue
		}
		// A value that is dropped and then set back by a third part leaves no trace in the result.
		if err != nil && len(contents) > 2 {
			continue
		}
		inputs = append(inputs, base64.StdEncoding.EncodeToString([]byte(writeMIME(unchecked, DefaultBoundary))))
		wants, failures = append(wants, want), append(failures, err)
	}
	for i, got := range ask(t, "bundle", inputs) {
		if got.holds(wants[i]) != (failures[i] == nil) {
			t.Fatalf("cloud-init gives %s, the author meant %s, and we said: %v", got.Value, jsonvalue.Canonical(wants[i]), failures[i])
		}
	}
	refused := len(slices.DeleteFunc(failures, func(err error) bool { return err == nil }))
	if refused < 50 || len(inputs)-refused < 50 {
		t.Fatalf("%d of %d cases were refused; the generator is too one-sided", refused, len(inputs))
	}
}

const sampleYAML = `#cloud-config
hostname: web  # a comment
users:
  - default
  - &admin {name: "admin", groups: [sudo, 'adm'], uid: 1001}
  - <<: *admin
    name: second
write_files:
- path: /etc/motd
  content: |
    one
      two
  owner: >-
    root
runcmd:
  - [curl, "http://example.test/a?b"]
  - echo a:b 2024-01-02
`

func TestAccYAMLCheckAgreesWithCloudInit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	edits := []string{"", "\t", " ", "\n", "\r\n", "\r", ":", ": ", "- ", "#", " #", "'", `"`, `\`, "[", "]", "{", "}", ",", "?", "*", "&", "!", "|", ">", "%", "@", "=", "---\n", "...\n", "\u00a0", "\ufeff", "é", "\x1a"}
	var inputs []string
	for range 2500 {
		at := len(header) + random.IntN(len(sampleYAML)-len(header))
		inputs = append(inputs, sampleYAML[:at]+edits[random.IntN(len(edits))]+sampleYAML[at+random.IntN(2):])
	}
	for _, line := range yamlEdgeCases {
		inputs = append(inputs, header+line+"\n")
	}
	for i, got := range ask(t, "accepts", inputs) {
		budget := maxValues
		_, err := readMapping(inputs[i], &budget)
		// cloud-init loads these two, but not as the author meant.
		stricter := err != nil && (strings.Contains(err.Error(), "is already set on line") || strings.Contains(err.Error(), misplacedNoBreakSpace))
		if (err == nil) != (got.Error == "") && !stricter {
			t.Errorf("we say %v; cloud-init says %q; of %q", err, got.Error, changedLine(inputs[i]))
		}
	}
}

var yamlEdgeCases = []string{
	`a: "\/"`, `a: b\/c`, `a: "\\/"`, "a: {b:[c], d:{e: f}}", "a: {b:}", "a: b >#c", `a: "\q"`, "a: =", "a: <<", "=: a", "a: 2024-13-45", "a: 2024-01-01 25:00:00", "a: 0x_", "a: 0b_", "a: 0_", "a: 1:30",
	"a: !!binary aGk=", "a: !!str 1", "a: !!int x", "a: !!bool x", "a: ! b", "a: !Ref b", "a: !!set {b}", "a: &x 1\nb: &x 2", "a: [http://b]", "a: [b?c]", "a: {b:c}",
	"a: |\n  \tb", "a: b\t", "a: b # \t", "a: 'b\tc'", "%YAML 1.1\n---\na: b", "%YAML 1.2\n---\na: b", "---\na: b\n...", "a: b\n---", "a: b\u2028c", "<<: 1", ": a", "a: [: b]",
}

func changedLine(text string) string {
	var changed []string
	for line := range strings.Lines(text) {
		if !strings.Contains("\n"+sampleYAML, "\n"+line) {
			changed = append(changed, line)
		}
	}
	return strings.Join(changed, "")
}

func TestAccOnlyCloudInit22ReadsPythonsTag(t *testing.T) {
	t.Parallel()
	inputs := []string{header + "hostname: !!python/unicode a"}
	if old, later := askSuite(t, "bookworm", "accepts", inputs)[0], askSuite(t, "trixie", "accepts", inputs)[0]; old.Error != "" || later.Error == "" {
		t.Errorf("22.4 says %q and 25 says %q", old.Error, later.Error)
	}
}

func TestAccEveryMarkerAndKeyOfCloudInitIsKnown(t *testing.T) {
	t.Parallel()
	for _, got := range ask(t, "facts", []string{""}) {
		var facts struct {
			Keys    []string
			Markers map[string]string
		}
		if err := json.Unmarshal(got.Value, &facts); err != nil || len(facts.Keys) == 0 || len(facts.Markers) == 0 {
			t.Fatalf("%+v, %v", facts, err)
		}
		for _, key := range facts.Keys {
			if warning := checkKey(key); warning != "" {
				t.Error(warning)
			}
		}
		for marker, contentType := range facts.Markers {
			if !slices.Contains(knownTypes, contentType) || marker[0] == '#' && detect(marker) != contentType {
				t.Errorf("%q is detected as %q, want %s", marker, detect(marker), contentType)
			}
		}
	}
}

func TestAccCloudInitReadsFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const config = header + "final_message: fertig ✓\n"
	var inputs []string
	for _, content := range []string{
		charset.BOM + config, "\n\n" + config, "  " + config, strings.ReplaceAll(config, "\n", "\r\n"), strings.ReplaceAll(config, "\n", "\r"),
		charset.BOM + strings.ReplaceAll("\n"+config, "\n", "\r\n"), strings.TrimSpace(config), strings.Replace(config, "\n", " \n---\n", 1),
		"---\n" + config, charset.BOM + crlf("# a comment\n"+config),
	} {
		inputs = append(inputs, GzipBase64(mustRender(t, texts(content), Options{}).Text))
	}
	for i, got := range ask(t, "bundle", inputs) {
		if !got.holds(map[string]any{"final_message": "fertig ✓"}) {
			t.Errorf("form %d gives %s", i, got.Value)
		}
	}
}
