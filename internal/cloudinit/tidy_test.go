package cloudinit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

const (
	hostname = header + "hostname: a\n"
	jinja    = "## template: jinja\n"
	boothook = boothookMarker + "\n"
	include  = "#include\nhttp://example.test/\n"
	patch    = "#cloud-config-jsonp\n[]\n"
	archive  = "#cloud-config-archive\n- 'a: b'\n"
)

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func TestAFileThatWouldFailForHowItWasSavedGivesTheCleanOnesBundle(t *testing.T) {
	const bom = charset.BOM
	for want, forms := range map[Part][]string{
		{Content: script}: {
			bom + script, bom + bom + script, "\n \n" + script, "  " + script, "\n" + bom + script, bom + crlf(script), crlf("\n" + script),
			crlf(crlf(script)), strings.ReplaceAll(script, "\n", "\r"),
		},
		{Content: script + "a\r\nb\n"}:                        {bom + script + "a\r\nb\n"},
		{Content: script, ContentType: typePerBoot}:           {bom + crlf(script), "\n" + script},
		{Content: script, ContentType: typeBoothook}:          {bom + script},
		{Content: crlf("#ps1\ndir"), ContentType: typeScript}: {bom + crlf("#ps1\ndir")},
		{Content: hostname}: {
			"---\n" + hostname, "# vim: ft=yaml\n\n# licence\n" + hostname, bom + crlf("--- # web\n"+hostname), "%YAML 1.1\n---\n" + hostname, bom + bom + hostname,
		},
		{Content: boothook + script}: {"\n" + boothook + script, bom + crlf(boothook+script), boothook + bom + script, boothook + crlf(script)},
		{Content: jinja + script}:    {"\n" + jinja + script, bom + crlf(jinja+script), jinja + "\n" + script, jinja + bom + crlf(script)},
		{Content: jinja + hostname}:  {"---\n" + jinja + hostname, crlf(jinja + "---\n" + hostname), jinja + bom + "# web\n" + hostname},
		{Content: include}:           {bom + crlf(include), "  " + include},
		{Content: patch}:             {bom + patch},
		{Content: archive}:           {"---\n" + archive},
	} {
		bundle := mustRender(t, []Part{want}, Options{}).Text
		for _, form := range forms {
			parts := []Part{{Content: form, ContentType: want.ContentType}}
			if got, err := Multipart(parts, Options{}); err != nil || got.Text != bundle || !Describes(parts, Options{}, bundle) {
				t.Errorf("%q gives %q, %v; want the bundle of %q", form, got.Text, err, want.Content)
			}
		}
	}
}

func TestAFileThatWorksKeepsItsBytes(t *testing.T) {
	for _, part := range append(texts(
		crlf(script), script+"a\r\nb\n", charset.BOM+crlf(hostname), "\n  "+hostname, crlf(boothook+script), boothook+"\n"+script, crlf(jinja+script),
		jinja+crlf(script), jinja+"\n"+hostname, jinja+crlf("\n{% set a = 1 %}\n"+hostname), crlf("\n"+include), crlf("\n"+patch), charset.BOM+archive, charset.BOM+handler, header+"{}",
	), Part{Content: crlf("---\n" + hostname), ContentType: typeCloudConfig}, Part{Content: "\n" + script, ContentType: typeBoothook}) {
		if got := readBack(t, mustRender(t, []Part{part}, Options{}).Text)[0].content; got != part.Content {
			t.Errorf("%q became %q", part.Content, got)
		}
	}
}

func TestOnlyWhatTheChecksRefuseIsTidied(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"\n", "\r\n", "\r", " ", charset.BOM, "---\n", "# a\n", "{{ a }}", "#ps1", "#!/bin/sh", boothookMarker,
		header, hostname, script, crlf(script), jinja, crlf(jinja), boothook, include, patch, archive, handler,
	}), 0, 4)
	types := rapid.SampledFrom(append(make([]string, len(knownTypes)), knownTypes...))
	for seed := range 20_000 {
		part := Part{Content: strings.Join(pieces.Example(seed), ""), ContentType: types.Example(seed + 1)}
		check := inspector{budget: maxValues}
		if sound, tidied := check.inspect(&leaf{Part: part}), tidyAll([]*leaf{{Part: part}}); sound && (len(tidied) == 0 || tidied[0].Part != part) {
			t.Fatalf("%q of type %q works, but is changed", part.Content, part.ContentType)
		}
	}
}

func TestAnEmptyPartIsLeftOut(t *testing.T) {
	want := mustRender(t, texts(hostname, script), Options{}).Text
	for _, empty := range []Part{
		{}, {Content: charset.BOM + " \r\n"}, {ContentType: typePerBoot, Filename: "a.sh"}, {Content: header}, {Content: crlf("---\n" + header + "\n# packages: [a]\n")},
		{Content: "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/cloud-config\n\n\n--b--"},
	} {
		if got := mustRender(t, numbered(Part{Content: hostname}, empty, Part{Content: script}), Options{}).Text; got != want {
			t.Errorf("%+v gives %s", empty, got)
		}
		mustFail(t, []Part{empty}, Options{}, "at least one part that is not empty")
	}
}

func TestAStoredBundleWhoseScriptCannotRunDoesNotDescribeOneThatCan(t *testing.T) {
	stored := writeMIME([]*leaf{{Part: Part{Content: "\n" + script, ContentType: typeScript}}}, DefaultBoundary)
	if Describes(texts("\n"+script), Options{}, stored) {
		t.Error("an import would keep the broken bundle")
	}
}

func TestWhatDependsOnTheReleaseGivesAWarning(t *testing.T) {
	for content, want := range map[string]string{
		"---\n" + header + "hostname: !!python/unicode a":     "line 3: cloud-init 25 ignores",
		"#cloud-config-archive\n- !!python/unicode 'fqdn: b'": "line 2: cloud-init 25 ignores",
		jinja + boothook + script:                             "22.4 ignores a boothook that is a template, and 25 runs it",
		jinja + boothook + "true":                             "no release of cloud-init would run this template",
	} {
		mustContain(t, strings.Join(mustRender(t, texts(content), Options{}).Warnings, "\n"), want)
	}
}
