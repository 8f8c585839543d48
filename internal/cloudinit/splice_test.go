package cloudinit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

// heatBundle is laid out as OS::Heat::MultipartMime writes it.
const heatBundle = `Content-Type: multipart/mixed; boundary="===============123=="
MIME-Version: 1.0

--===============123==
Content-Type: text/plain; charset="us-ascii"
MIME-Version: 1.0
Content-Transfer-Encoding: 7bit

#cloud-config
packages:
- nginx

--===============123==
Content-Type: text/x-shellscript; charset="utf-8"
MIME-Version: 1.0
Content-Transfer-Encoding: base64
Content-Disposition: attachment;
 filename="setup.sh"

IyEvYmluL3NoCmVjaG8gw6kK

--===============123==--
`

func TestNestingChangesNothing(t *testing.T) {
	for seed := range 200 {
		parts := anyParts.Example(seed)
		for i := range parts {
			parts[i].Filename = strings.ReplaceAll(parts[i].Filename, "/", "_")
		}
		want := mustRender(t, parts, Options{}).Text
		nested := ""
		for i, part := range parts {
			level := []Part{part}
			if i > 0 {
				level = []Part{{Content: nested}, part}
			}
			nested = mustRender(t, level, Options{}).Text
		}
		if nested != want {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, nested, want)
		}
	}
}

func TestBundlesOfOtherToolsAreSplicedIntact(t *testing.T) {
	// The cloudinit provider mixes line ends, and labels raw UTF-8 as 7bit.
	provider := "Content-Type: multipart/mixed; boundary=\"MIMEBOUNDARY\"\nMIME-Version: 1.0\r\n\r\n--MIMEBOUNDARY\r\n" +
		"Content-Transfer-Encoding: 7bit\r\nContent-Type: text/cloud-config\r\nMime-Version: 1.0\r\nX-Merge-Type: dict(replace)\r\n\r\n" +
		"fqdn: é\n\r\n--MIMEBOUNDARY--\r\n"
	deep := "Content-Type: multipart/mixed; boundary=a\n\npreamble\n--a\nContent-Type: multipart/mixed; boundary=ab\n\n" +
		"--ab\nContent-Transfer-Encoding: quoted-printable\nLaunch-Index: 2\n\n#!/bin/sh\nx=3D=C3=A9\n--ab--\n" +
		"--a \nContent-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n" + GzipBase64(script) + "\n--a--"
	text := mustRender(t, texts(charset.BOM+"\n"+heatBundle, provider, deep), Options{}).Text
	want := []readPart{
		{typeCloudConfig, "7bit", "part-001", DefaultMergeType, header + "packages:\n- nginx\n"},
		{typeScript, "base64", "part-002-setup.sh", "", "#!/bin/sh\necho é\n"},
		{typeCloudConfig, "base64", "part-003", "dict(replace)", "fqdn: é\n"},
		{typeScript, "base64", "part-004", "", "#!/bin/sh\nx=é"},
		{typeScript, "7bit", "part-005", "", script},
	}
	if got := readBack(t, text); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	mustContain(t, text, "Launch-Index: 2\n")
}

func TestNestingHasALimit(t *testing.T) {
	text := "\n" + script
	for depth := range MaxDepth + 1 {
		text = fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n%s\n--b%[1]d--", depth, text)
		if depth == MaxDepth-1 {
			mustRender(t, texts(text), Options{})
		}
	}
	mustFail(t, texts(text), Options{}, "nested more than 100 deep")
}

func TestTheNearestStatedMergeTypeApplies(t *testing.T) {
	inner := mustRender(t, numbered(Part{Content: header + "fqdn: a"}, Part{Content: header + "locale: b", MergeType: "dict()"}), Options{}).Text
	var got []string
	parts := numbered(Part{Content: inner}, Part{Content: inner, MergeType: "dict(replace)+str()"}, Part{Content: script})
	for _, part := range readBack(t, mustRender(t, parts, Options{MergeType: "dict(replace)"}).Text) {
		got = append(got, part.mergeType)
	}
	if want := []string{"dict(replace)", "dict()", "dict(replace)+str()", "dict()", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDescribes(t *testing.T) {
	config, setup := Part{Content: header + `"packages": [nginx]`}, Part{Content: "#!/bin/sh\necho é\n"}
	with := func(change func(*Part)) []Part {
		changed := setup
		change(&changed)
		return []Part{config, changed}
	}
	for name, test := range map[string]struct {
		parts   []Part
		options Options
		want    bool
	}{
		"same content":    {[]Part{config, setup}, Options{}, true},
		"the bundle":      {texts(heatBundle), Options{Boundary: "===============123=="}, true},
		"same headers":    {with(func(p *Part) { p.Filename, p.ContentType = "setup.sh", typeScript }), Options{}, true},
		"another order":   {[]Part{setup, config}, Options{}, false},
		"fewer parts":     {[]Part{config}, Options{}, false},
		"other YAML":      {[]Part{{Content: header + "packages: [vim]"}, setup}, Options{}, false},
		"other bytes":     {with(func(p *Part) { p.Content += "\n" }), Options{}, false},
		"another name":    {with(func(p *Part) { p.Filename = "other.sh" }), Options{}, false},
		"another type":    {with(func(p *Part) { p.ContentType = typePerBoot }), Options{}, false},
		"another rule":    {[]Part{config, setup}, Options{MergeType: DefaultMergeType}, false},
		"a boundary, too": {[]Part{config, setup}, Options{Boundary: "other"}, false},
	} {
		if got := Describes(test.parts, test.options, heatBundle); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	for seed := range 100 {
		parts, options := anyParts.Example(seed), Options{MergeType: []string{"", DefaultMergeType, replaceMergeType}[seed%3]}
		if !Describes(parts, options, mustRender(t, parts, options).Text) {
			t.Errorf("seed %d: parts do not describe their own bundle", seed)
		}
	}
	if !IsBundle(heatBundle) || IsBundle(script) {
		t.Error("IsBundle is wrong")
	}
}
