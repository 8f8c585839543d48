package hot

import (
	"strings"
	"testing"
)

var parseCases = map[string]string{
	"[yes, No, on, OFF, y, n, 'yes', !!str no]":                       `[true,false,true,false,"y","n","yes","no"]`,
	"[~, null, '', Null]":                                             `[null,null,"",null]`,
	"[0644, 0o17, 08, 0x1F, 0b11, 1_000, -0, +7]":                     `[420,"0o17","08",31,3,1000,0,7]`,
	"- 1:30\n- 22:22\n- 80:80\n- 1:30.5":                              `[90,1342,"80:80",90.5]`,
	"[1.10, 1., .5, -.5, 1e3, 1.0e+3, 1.0e+20, 1.2.3]":                `[1.1,1.0,0.5,"-.5","1e3",1000.0,1e+20,"1.2.3"]`,
	`{"a": 1e3, "b": 12345678901234567890123, "a": 2.50}`:             `{"a":2.5,"b":12345678901234567890123}`,
	"v: 2018-08-31\nt: 2018-08-31 10:00:00":                           `{"v":"2018-08-31","t":"2018-08-31 10:00:00"}`,
	"on: 1\n80: 2\n~: 3":                                              `{"true":1,"80":2,"null":3}`,
	"b: 1\na: 2\nb: 3":                                                `{"b":3,"a":2}`,
	"x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {c: 3, <<: [*x, *y]}": `{"x":{"a":1,"b":1},"y":{"b":2,"c":2},"z":{"b":1,"c":3,"a":1}}`,
	"'<<': 1":                                        `{"<<":1}`,
	"a: |\r\n  x <&>\r\n  é😀\r\n":                    `{"a":"x <&>\né😀\n"}`,
	"{\n\t\"tab\": \"\\ud83d\\ude00\\/\"\n}":         `{"tab":"😀/"}`,
	"---\na: >-\n  x\n  y\n...\n":                    `{"a":"x y"}`,
	"[!!int '7', !!float 7, !!bool 'yes', !!null x]": `[7,7.0,true,null]`,
	`a: {get_param:[b, "c:[d]"], e:}`:                `{"a":{"get_param":["b","c:[d]"],"e":null}}`,
	`a: [http://b/?c, "d\/e"]`:                       `{"a":["http://b/?c","d/e"]}`,
	"%YAML 1.2\n---\na: no":                          `{"a":false}`,
	"# nothing\n":                                    `null`,
}

func TestParseFollowsYAML11(t *testing.T) {
	for text, want := range parseCases {
		got, err := parse([]byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got.JSON() != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got.JSON(), want)
		}
	}
}

func aliasBomb(leaf string) string {
	text := "a: &a [" + leaf + "]\n"
	for name := 'b'; name <= 'm'; name++ {
		text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
	}
	return text
}

func TestParseRefusals(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"syntax":         {"a: 1\nb: 2\n c: 3\n", "line 3: not valid YAML"},
		"indentation":    {"a: 1\nb:\n  c: 1\n  d:\n    e: 1\n   f: 2\ng: 1\n", "line 6: not valid YAML"},
		"open quote":     {"a: 1\nb: 'x\nc: 1\n", "line 2: not valid YAML"},
		"tab":            {"a:\n\tb: 1\n", "line 2: not valid YAML: found character that cannot start any token; indent with spaces"},
		"no-break space": {"a:\u00a01\nb: 2\n", "there is a no-break space"},
		"anchor":         {"a: 1\nb: *hunter2\n", "line 2: not valid YAML: a value that starts with *"},
		"control":        {"a: 1\nb: \x01\n", "line 2: not valid YAML"},
		"Latin-1":        {"a: 1\nb: caf\xe9\n", "line 2: the text is not UTF-8"},
		"bare UTF-16":    {"a\x00:\x00 \x001\x00", "line 1: the text is not UTF-8"},
		"half UTF-16":    {"\xff\xfea\x00:\x00\n\x00 \x00b", "line 2: the text is not UTF-8"},
		"two documents":  {"a: 1\n---\nb: 2\n", "line 2: a second YAML document"},
		"tag":            {"a: 1\nb: !hunter2\n", "line 2: a value that starts with !"},
		"tagged list":    {"a: !hunter2 [x]\n", "line 1: a value that starts with !"},
		"infinity":       {"a: .inf\n", "line 1: this number cannot"},
		"map as key":     {"a: {{ jinja }}\n", "line 1: a key cannot be"},
		"merge":          {"<<: 1\n", "line 1: << takes a map"},
		"own alias":      {"a: &a [*a]\n", "line 1: the alias *a contains itself"},
		"aliases":        {aliasBomb("x"), "aliases expanded, the document is larger than the limit of 16 MiB"},
		"empty aliases":  {aliasBomb(""), "aliases expanded"},
		"deep YAML":      {"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "deeper than the limit of 100"},
		"deep JSON":      {strings.Repeat("[", 200) + strings.Repeat("]", 200), "deeper than the limit of 100"},
		"size":           {strings.Repeat("#", MaxFileSize+1), "larger than the limit of 8 MiB"},
	} {
		if _, err := parse([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestANoBreakSpaceInAnEnvironmentIsNamed(t *testing.T) {
	if _, err := ParseEnvironment("parameters:\n  port:\u00a081\n"); err == nil || !strings.Contains(err.Error(), "line 2: parameters must be a map; there is a no-break space") {
		t.Errorf("got %v", err)
	}
}
