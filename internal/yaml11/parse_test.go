package yaml11

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestParseTakesWhatOnlyPyYAMLTakesAndKeepsEveryValue(t *testing.T) {
	for text, want := range map[string]string{
		`[ "a\/b", "a\\/b", 'a\/b', a\/b ]`:                       `["a/b","a\\/b","a\\/b","a\\/b"]`,
		"# top\n%YAML 1.2\n---\na: b":                             `{"a":"b"}`,
		`a: {get_param:[b, "c:[d]", {e:{f: 'g:{h}'}}]}`:           `{"a":{"get_param":["b","c:[d]",{"e":{"f":"g:{h}"}}]}}`,
		"a: b:[c]\nd: {e: f,\n  g:[h]}\ni: j:[k]\nl: |\n  m:[n]?": `{"a":"b:[c]","d":{"e":"f","g":["h"]},"i":"j:[k]","l":"m:[n]?"}`,
		"a: [http://b/?c, d??, \"e?\"]\n? f\n: g":                 `{"a":["http://b/?c","d??","e?"],"f":"g"}`,
		`{a:, "b:", c:d, e:}`:                                     `{"a":null,"b:":null,"c:d":null,"e":null}`,
		"{x:: , y::, &a z:, &b w:: , v: [u:: ]}":                  `{"v":[{"u:":null}],"w:":null,"x:":null,"y:":null,"z":null}`,
		"{x:: }":                                                  `{"x:":null}`,
		"{x :}":                                                   `{"x":null}`,
		strings.Repeat("- {a:[b]}\n", 50):                         "[" + strings.Repeat(`{"a":["b"]},`, 49) + `{"a":["b"]}]`,
		"a: " + slashPlaceholder + questionPlaceholder:            `{"a":"` + slashPlaceholder + questionPlaceholder + `"}`,
	} {
		root, fault := Parse(text, PureOrC)
		if fault != nil {
			t.Errorf("%q: %+v", text, fault)
			continue
		}
		var value any
		if err := root.Decode(&value); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(value); string(got) != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestParseNamesTheLineOfAFault(t *testing.T) {
	for text, want := range map[string]int{
		"a: b: c":                                     1,
		"a: 1\nb: [http://c/?d]":                      2,
		"a: 1\n---\nb: 2":                             2,
		"a: {b:[c]}\nd:\n  e: 1\n f: 2\ng: 3":         4,
		"a: [b\nc: {d:[e]}\n":                         1,
		"a: 1\npassword: *hunter2\nb: 2":              2,
		strings.Repeat("# comment\n", 1<<17) + "[a\n": 1<<17 + 1,
	} {
		if _, fault := Parse(text, Pure); fault == nil || fault.Line != want || strings.Contains(fault.Problem, "hunter2") {
			t.Errorf("%.40q: got %+v, want line %d", text, fault, want)
		}
	}
}
