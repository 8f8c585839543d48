package fileset

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func parseJSON(t testing.TB, files string) ([]Spec, error) {
	t.Helper()
	value, err := jsonvalue.Decode([]byte(files))
	if err != nil {
		t.Fatal(err)
	}
	return Parse(value.(map[string]any))
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for files, want := range map[string]string{
		`{"/a": "hunter2"}`:                                                `files["/a"] is a string; it must be an object`,
		`{"/a": {"sorce": "x"}}`:                                           `did you mean "source"?`,
		`{"/a": {"mode": "0644"}}`:                                         "needs one of source",
		`{"/a": {"content": "hunter2", "input": "x"}}`:                     "has both content and input",
		`{"/a": {"content": ["hunter2"]}}`:                                 "has a list as its content",
		`{"/a": {"content_base64": "hunter2!"}}`:                           "cannot decode its content_base64",
		`{"/a": {"source": ""}}`:                                           "has an empty source",
		`{"/a": {"content": "", "mode": 644}}`:                             `in quotes, such as mode = "0644"`,
		`{"/a": {"content": "", "mode": "0648"}}`:                          "octal digits",
		`{"/a": {"content": "", "mode": "17777"}}`:                         "octal digits",
		`{"/a": {"content": "", "mode": "u+x"}}`:                           "octal digits",
		`{"/a": {"content": "", "owner": "a:b"}}`:                          "owner and group are separate keys",
		`{"/a": {"content": "", "group": -1}}`:                             "is no id",
		`{"/a": {"source": "x", "exclude": "*.log"}}`:                      `it must be a list`,
		`{"/a": {"source": "x", "exclude": [["a"]]}}`:                      "has a list in exclude",
		`{"/a": {"source": "x", "exclude": ["[[:x:]]"]}}`:                  "which is not valid",
		`{"/a": {"content": "", "exclude": ["a"]}}`:                        "for a source that is a directory",
		`{"/etc/": {"source": "x", "purge": true}}`:                        "would remove the system's own files from /etc",
		`{"a": {"source": "x", "purge": true}}`:                            "a relative path is new for each run",
		`{"/a": {"source": "x", "purge": ["yes"]}}`:                        "must be true or false",
		`{"/a": {"link": "x", "purge": true}}`:                             "for a source that is a directory",
		`{"/a": {"link": "x", "mode": "0644"}}`:                            "which a link cannot have",
		`{"/a": {"link": "x", "source": "x"}}`:                             "has both link and source",
		`{"/a": {"link": ""}}`:                                             "has an empty link",
		`{"/a": {"link": "x\u0000"}}`:                                      "whose target holds a NUL",
		`{"/a/": {"link": "x"}}`:                                           "names a directory",
		`{"/a": {"content": "hunter2", "substitute": {"@A@": "hunter2"}}}`: `lacks the placeholder "@A@"`,
		`{"/a": {"content": "A", "substitute": {"A": 1}}}`:                 "must give the name of an input",
		`{"/a": {"content": "A", "substitute": {"": "a"}}}`:                "a placeholder of 0 bytes",
		`{"/a": {"content": "A", "substitute": ["hunter2"]}}`:              "has a list as its substitute",
		`{"/a": {"input": "a", "substitute": {"A": "a"}}}`:                 "substitute, which is for content",
		`{"a": {"content": "", "on_change": "true"}}`:                      "a relative path is new for each run",
		`{"/a": {"content": "", "on_change": " "}}`:                        "has an empty on_change",
		`{"/a": {"content": "", "on_change": ["true"]}}`:                   "has a list as its on_change",
		`{"/a/": {"content": ""}}`:                                         "names a directory",
		`{".": {"input": "x"}}`:                                            "names a directory",
		`{"": {"content": ""}}`:                                            "empty path",
		`{"//.": {"source": "x"}}`:                                         "root directory",
		`{"~/a": {"content": ""}}`:                                         "not expanded",
		`{"/a/../b": {"content": ""}}`:                                     `has ".."`,
		`{"/a\u0000": {"content": ""}}`:                                    "NUL",
		`{"/a/b": {"content": ""}, "/a//./b": {"input":"x"}}`:              `is the same path as "/a//./b"`,
		`{"/` + strings.Repeat("n", 256) + `": {}}`:                        "longer than 255 bytes",
		`{"` + strings.Repeat("/n", 2048) + `": {}}`:                       "longer than 4095 bytes",

		`{"/a": {"content": "", "group": "` + strings.Repeat("g", 256) + `"}}`: "it must be one name or number",
	} {
		if _, err := parseJSON(t, files); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80s: got %v, want %q", files, err, want)
		}
	}
}

func TestParseSkipsNullsAndChecksWhatIsKnown(t *testing.T) {
	specs, err := Parse(map[string]any{
		"/gone": nil, "/later": Unknown{}, "//later": Unknown{},
		"/a": map[string]any{"content": "", "source": nil, "mode": nil},
		"/b": map[string]any{"content": Unknown{}, "source": Unknown{}},
	})
	if err != nil || len(specs) != 4 || specs[0].Partial || specs[0].Mode != nil || !specs[1].Partial || !specs[2].Partial {
		t.Fatalf("%+v, %v", specs, err)
	}
	if _, err := Scan(t.Context(), specs); err == nil {
		t.Error("an entry that is not known was scanned as an empty file")
	}
	if _, err := Parse(map[string]any{"/b": map[string]any{"content": Unknown{}, "mode": "rw"}}); err == nil {
		t.Error("a bad mode passes beside unknown content")
	}
}

func TestParseStopsAtTheLimit(t *testing.T) {
	files := map[string]any{}
	for i := range wire.MaxFiles {
		files[fmt.Sprint(i)] = map[string]any{"content": ""}
	}
	if _, err := Parse(files); err != nil {
		t.Fatal(err)
	}
	files["more"] = files["0"]
	if _, err := Parse(files); err == nil || !strings.Contains(err.Error(), "limit of 20000") {
		t.Error(err)
	}
}

func TestACleanPathNamesTheSamePlaceAndNeverClimbs(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 1))
	pieces := []string{"/", "/", "/", ".", "..", "a", "b c", "é", "\x00", "\xff", "\\", "\n", "~"}
	names := func(key string) []string {
		return slices.DeleteFunc(strings.Split(key, "/"), func(name string) bool { return name == "" || name == "." })
	}
	accepted := 0
	for range 20_000 {
		key := ""
		for range random.IntN(8) {
			key += pieces[random.IntN(len(pieces))]
		}
		clean, err := cleanPath(key)
		if err != nil {
			continue
		}
		accepted++
		if !filepath.IsLocal(strings.TrimPrefix(clean, "/")) || slices.Contains(names(clean), "..") ||
			strings.Contains(clean, "\x00") || strings.Contains(clean, "\xff") || strings.Contains(clean, "//") ||
			!slices.Equal(names(key), names(clean)) || strings.HasPrefix(key, "/") != strings.HasPrefix(clean, "/") {
			t.Fatalf("%q became %q", key, clean)
		}
	}
	if accepted < 5000 {
		t.Errorf("only %d paths were accepted", accepted)
	}
}
