//go:build unix

package fileset

import (
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAFileWithPlaceholdersIsPrivateByDefault(t *testing.T) {
	set, err := scanJSON(t, makeTree(t, 0o022, "conf=A", "run*=A"), `{
		"/a": {"content": "A B", "substitute": {"A": "one", "B": "one", "C": null}},
		"/b": {"source": "SRC/conf", "substitute": {"A": "two"}},
		"/c": {"source": "SRC/run", "substitute": {"A": "two"}},
		"/d": {"content": "A", "substitute": {"A": "two"}, "mode": "0640"},
		"/e": {"content": "A", "substitute": {}}}`)
	must(t, err)
	if summary(set) != "/a 600; /b 600; /c 700; /d 640; /e 644" || !slices.Equal(set.Manifest.Entries[0].Inputs(), []string{"one"}) {
		t.Errorf("got %s", set.Encoded)
	}
	if got := set.AddTo(wire.Extras{}); got != (wire.Extras{Files: set.Digest, Substitute: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestThePlanChecksThePlaceholdersThatItKnows(t *testing.T) {
	specs, err := Parse(map[string]any{
		"/a": map[string]any{"content": Unknown{}, "substitute": map[string]any{"A": "one"}},
		"/b": map[string]any{"content": "B", "substitute": map[string]any{"B": Unknown{}}},
	})
	must(t, err)
	if files := InputFiles(specs); !specs[0].Partial || !specs[1].Partial || len(files) != 1 || files[0].Substitute["A"] != "one" {
		t.Errorf("%+v gives %+v", specs, files)
	}
}

func TestCommandsAreListedInTheOrderOfTheirPaths(t *testing.T) {
	set, err := scanJSON(t, makeTree(t, 0o022, "f=x"), `{
		"/opt/z": {"source": "SRC", "on_change": "one\r\ntwo\r\n"}, "/opt/z/more": {"content": ""}, "/opt/now": {"link": "z", "on_change": "three"}}`)
	must(t, err)
	want := []wire.Watch{{Path: "/opt/now", Command: "three"}, {Path: "/opt/z", Command: "one\ntwo\n"}}
	if !slices.Equal(set.Manifest.OnChange, want) || !set.AddTo(wire.Extras{}).OnChange {
		t.Errorf("got %s", set.Encoded)
	}
}
