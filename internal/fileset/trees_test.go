//go:build unix

package fileset

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestOnlyASetThatUsesThemAsksForPurgeAndLinks(t *testing.T) {
	root := makeTree(t, 0o022, "app/f=x", "app/l->f", "venv/bin/python->python3", "venv/bin/python3->/usr/bin/python3", "venv/lib/", "venv/lib64->lib")
	for _, test := range []struct {
		files, entries string
		extras         wire.Extras
	}{
		{`{"/a": {"source": "SRC/app", "purge": false, "exclude": ["x"]}}`, "/a 755; /a/f 644; /a/l 0 f", wire.Extras{}},
		{`{"/a": {"source": "SRC/app", "purge": "true"}}`, "/a 755; /a/f 644; /a/l 0 f", wire.Extras{Purge: true}},
		{`{"/current": {"link": "../releases/2/"}}`, "/current 0 ../releases/2/", wire.Extras{Links: true}},
		{`{"/a": {"source": "SRC/app"}, "/a/f": {"link": "../b"}}`, "/a 755; /a/f 0 ../b; /a/l 0 f", wire.Extras{Links: true}},
		{
			`{"/v": {"source": "SRC/venv"}}`,
			"/v 755; /v/bin 755; /v/bin/python 0 python3; /v/bin/python3 0 /usr/bin/python3; /v/lib 755; /v/lib64 0 lib", wire.Extras{Links: true},
		},
	} {
		set, err := scanJSON(t, root, test.files)
		must(t, err)
		test.extras.Files = set.Digest
		if got := set.AddTo(wire.Extras{}); summary(set) != test.entries || got != test.extras || set.Printable().Manifest != set.Digest {
			t.Errorf("%s gives %s with %+v", test.files, summary(set), got)
		}
	}
}

func TestOnlyTheTopOfAPurgedDirectoryHasItsPatterns(t *testing.T) {
	set, err := scanJSON(t, makeTree(t, 0o022, "d/"), `{"/a": {"source": "SRC", "purge": true, "exclude": ["# logs\n*.log\n"]}}`)
	must(t, err)
	const want = `{"entries":[{"path":"/a","kind":"directory","mode":493,"purge":true,"exclude":["*.log"]},{"path":"/a/d","kind":"directory","mode":493}]}`
	if string(set.Encoded) != want {
		t.Errorf("got %s", set.Encoded)
	}
}

func TestARefusalNamesEveryLinkAtFault(t *testing.T) {
	root := makeTree(t, 0o022, "a/out->../x", "a/d/out->../../y", "a/fine->/etc", "b/loop->loop")
	_, err := scanJSON(t, root, `{"/a": {"source": "SRC/a"}, "/b": {"source": "SRC/b"}}`)
	if err == nil || strings.Contains(err.Error(), "fine") {
		t.Fatal(err)
	}
	for _, want := range []string{`a/out", to "../x", which leads out`, `a/d/out", to "../../y"`, `b/loop", to "loop", which leads in a circle`} {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%s is not in: %v", want, err)
		}
	}
}
