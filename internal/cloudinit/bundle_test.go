package cloudinit

import (
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

type readPart struct{ contentType, encoding, filename, mergeType, content string }

// readBack reads a bundle with the standard library, which shares no code with the renderer.
func readBack(t testing.TB, text string) []readPart {
	t.Helper()
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	reader := multipart.NewReader(message.Body, parameters["boundary"])
	var parts []readPart
	for {
		part, err := reader.NextRawPart()
		if errors.Is(err, io.EOF) {
			return parts
		} else if err != nil {
			t.Fatal(err)
		}
		var body io.Reader = part
		encoding := part.Header.Get("Content-Transfer-Encoding")
		if encoding == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, part)
		}
		content, err := io.ReadAll(body)
		if err != nil {
			t.Fatal(err)
		}
		contentType, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		parts = append(parts, readPart{contentType, encoding, part.FileName(), part.Header.Get("X-Merge-Type"), string(content)})
	}
}

const handler = "#part-handler\ndef list_types(): return ['text/custom']\ndef handle_part(*a): pass\n"

func TestTypesAreDetected(t *testing.T) {
	for content, want := range map[string]string{
		script:                               typeScript,
		header + "hostname: a":               typeCloudConfig,
		"#Cloud-Config\nhostname: a":         typeCloudConfig,
		"#cloud-config-archive\n- 'a: b'":    typeArchive,
		"#cloud-config-jsonp\n[]":            typePatch,
		"#cloud-boothook\n" + script:         typeBoothook,
		"#include\nhttp://example.test/a":    typeInclude,
		"#include-once http://example.test/": typeIncludeOnce,
		handler:                              typeHandler,
		"## template: jinja\n" + script:      typeTemplate,
		"## template:jinja\r\n" + script:     typeTemplate,
	} {
		if got := readBack(t, mustRender(t, texts(content), Options{}).Text)[0]; got.contentType != want || got.content != content {
			t.Errorf("%q gives %+v, want %s", content, got, want)
		}
	}
}

func TestDeclaredTypes(t *testing.T) {
	parts := numbered(
		Part{Content: "hostname: a", ContentType: "Text/Cloud-Config; charset=utf-8"}, Part{Content: script, ContentType: typePerOnce},
		Part{Content: script, ContentType: typeBoothook}, Part{Content: script, ContentType: "text/plain"},
		Part{Content: header + "fqdn: a", ContentType: typeScript}, Part{Content: "#ps1_sysnative\r\ndir", ContentType: typeScript},
		Part{Content: handler}, Part{Content: "", ContentType: "text/custom"},
	)
	var got []string
	for _, part := range readBack(t, mustRender(t, parts, Options{}).Text) {
		got = append(got, part.contentType)
	}
	if want := []string{typeCloudConfig, typePerOnce, typeBoothook, typeScript, typeCloudConfig, typeScript, typeHandler, "text/custom"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFaultyPartsAreNamedWithoutShowingThem(t *testing.T) {
	const secret = "hunter2"
	const run = "#!/bin/sh\necho " + secret + "\n"
	const config = "password: " + secret + "\n"
	for _, test := range []struct {
		part Part
		want string
	}{
		{Part{Content: "echo " + secret}, `start a script with "#!/bin/sh"`},
		{Part{Content: config}, `add "#cloud-config"`},
		{Part{Content: "---\n\"password\": " + secret}, `add "#cloud-config"`},
		{Part{Content: "# cloud-config\n" + config}, `did you mean "#cloud-config"`},
		{Part{Content: "\n# licence\n" + run}, "is on line 3; move it to the first line"},
		{Part{Content: "a: 1\n" + header + config}, "is on line 2"},
		{Part{Content: "#!/bin/sh\recho " + secret + "\n"}, "lone carriage return"},
		{Part{Content: "#include\n  # a\nhttp://example.test/" + secret}, "line 2 is indented"},
		{Part{Content: header + "null"}, "holds nothing"},
		{Part{Content: "#cloud-config password: " + secret}, "holds nothing"},
		{Part{Content: "#cloud-config-archive\n- ' '"}, "it is empty"},
		{Part{Content: "#cloud-config-archive\n- \"\\n#!/bin/sh\""}, "blank lines or spaces"},
		{Part{Content: "#cloud-config-archive\n- \"\\ufeff#!/bin/sh\""}, "byte order mark"},
		{Part{Content: charset.BOM + "\r\n# vim: ft=yaml\r\n---\r\n" + header + config + config}, `line 6: not valid YAML: the key "password" is already set on line 5`},
		{Part{Content: "\n\n#!/bin/sh\necho " + secret + "\r\n"}, "line 4 has a Windows line end"},
		{Part{Content: "#\x00c\x00l\x00"}, "UTF-16"},
		{Part{Content: "ï»¿" + header + config}, "byte order mark"},
		{Part{Content: run + "\xe9"}, "not UTF-8"},
		{Part{Content: base64.StdEncoding.EncodeToString([]byte(run))}, "encode only the finished bundle"},
		{Part{Content: GzipBase64(run)}, "encode only the finished bundle"},
		{Part{Content: "0b6f3c1e-8f3a-4c55-9a51-1c2d3e4f5a6b"}, "config_id"},
		{Part{Content: "./files/setup.sh"}, "file()"},
		{Part{Content: typePerBoot + "\n" + run}, "move that to content_type"},
		{Part{Content: "#!/bin/sh\necho " + secret + "\r\n"}, "line 2 has a Windows line end"},
		{Part{Content: "echo " + secret, ContentType: typePerBoot}, `start with exactly "#!"`},
		{Part{Content: run, ContentType: typeCloudConfig}, "remove content_type"},
		{Part{Content: run, ContentType: "text/x-shell-script"}, `did you mean "text/x-shellscript"`},
		{Part{Content: run, ContentType: "text/plain\nX-Other: 1"}, "not a MIME type"},
		{Part{Content: run, ContentType: "multipart/mixed"}, "does not start with MIME headers"},
		{Part{Content: run, Filename: "a\nX-Other: 1"}, "filename must be one line"},
		{Part{Content: run, MergeType: "dict()\nX-Other: 1"}, "on one line"},
		{Part{Content: "#cloud-boothook\necho " + secret}, `needs a line such as "#!/bin/sh"`},
		{Part{Content: "#include\n"}, "lists no URL"},
		{Part{Content: "#part-handler\nprint(1)"}, "list_types and handle_part"},
		{Part{Content: "#cloud-config-jsonp\n[\n" + secret + "]"}, "line 3: not valid JSON"},
		{Part{Content: `#cloud-config-jsonp [{"op": "put", "path": "/a"}]`}, "operation 1"},
		{Part{Content: "#cloud-config-archive\n" + config}, "must be a YAML list"},
		{Part{Content: "#cloud-config-archive\n- content: 'echo " + secret + "'"}, "entry 1 of parts[1]: line 1: a cloud-config must be a mapping"},
		{Part{Content: "#cloud-config-archive\n- '#include http://example.test/'"}, "inside an archive"},
		{Part{Content: "## template: jinja\n" + config}, `must be "#cloud-config" or start with "#!"`},
		{Part{Content: "## template: jinja2\n" + run}, "and nothing else"},
		{Part{Content: header + "## template: jinja\n" + config}, "swap the first two lines"},
		{Part{Content: "## template: jinja\n" + header + config, ContentType: typeCloudConfig}, "makes it text/jinja2"},
		{Part{Content: header + "\n- " + secret}, "line 3: a cloud-config must be a mapping of keys to values, and this is a list"},
		{Part{Content: header + "users:\n  - a\n  - b\n " + config}, "line 5: not valid YAML"},
		{Part{Content: header + "a: 1\nb: \"" + secret + "\nc: 2\n"}, "line 3: not valid YAML"},
		{Part{Content: header + "a: [1,\n  2]\nb: [" + secret + "\n"}, "line 4: not valid YAML"},
		{Part{Content: header + "a: 1\npassword: *" + secret + "\nb: 2"}, "line 3: not valid YAML: a value that starts with *"},
		{Part{Content: header + "password: !" + secret}, "line 2: not valid YAML: a value that starts with !"},
		{Part{Content: header + "runcmd:\n\t- " + secret + "\nb: 1"}, "a tab outside quotes"},
		{Part{Content: header + "a: 1\npassword: " + secret + "\t\n"}, "line 3: not valid YAML: a tab outside quotes"},
		{Part{Content: header + "write_files:\n\t- path: a\n\t  content: b"}, "line 3: not valid YAML: a tab outside quotes"},
		{Part{Content: header + "fqdn:\u00a0a\n" + config}, "line 2: not valid YAML: a no-break space"},
		{Part{Content: header + "password:\u00a0" + secret}, "line 2: not valid YAML: a no-break space"},
		{Part{Content: header + "chpasswd:\n\u00a0\u00a0expire: false"}, "line 3: not valid YAML: a no-break space"},
		{Part{Content: header + config + "\x1a"}, "line 3: not valid YAML: it holds a control character"},
		{Part{Content: header + config + "---\na: 1"}, "line 3: not valid YAML: a second YAML document"},
		{Part{Content: header + config + config}, `line 3: not valid YAML: the key "password" is already set on line 2`},
		{Part{Content: header + "hostname: {{ " + secret + " }}"}, "## template: jinja"},
		{Part{Content: header + "a: &a [*a]"}, "line 2: the alias *a contains itself"},
		{Part{Content: header + "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200)}, "nested more than"},
		{Part{Content: "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n" + run}, "lacks its closing boundary"},
		{Part{Content: "Content-Type: multipart/mixed; boundary=b\n" + secret + "\n\n"}, "headers cannot be read"},
		{Part{Content: "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n" + secret + "\n--b--"}, "part 1 of parts[1]: cloud-init would ignore it"},
	} {
		t.Run(test.want, func(t *testing.T) {
			if message := mustFail(t, numbered(Part{Content: script}, test.part), Options{}, "parts[1]", test.want); strings.Contains(message, secret) {
				t.Errorf("the message shows content: %s", message)
			}
		})
	}
}

func TestEveryFaultyPartIsReportedAtOnce(t *testing.T) {
	mustFail(t, numbered(Part{Content: "a", Filename: "a.sh"}, Part{Content: script}, Part{Content: "b"}), Options{}, `parts[0] ("a.sh")`, "parts[2]")
}

func TestEncodingLabelsAreTrue(t *testing.T) {
	for content, want := range map[string]string{
		script:                             "7bit",
		"#!/bin/sh\r\necho\r\n":            "binary",
		script + strings.Repeat("x", 998):  "7bit",
		script + strings.Repeat("x", 999):  "binary",
		script + "echo grüße":              "base64",
		script + "\r":                      "base64",
		script + "\x00":                    "base64",
		script + strings.Repeat("é", 1000): "base64",
	} {
		if got := readBack(t, mustRender(t, texts(content), Options{}).Text)[0]; got.encoding != want || got.content != content {
			t.Errorf("%.40q is labelled %s, want %s; intact: %t", content, got.encoding, want, got.content == content)
		}
	}
}

func TestTextIsNeverRewritten(t *testing.T) {
	for _, content := range []string{
		header + "# a comment\nssh_pwauth: off\nwrite_files: [{permissions: 0644}]  ",
		"## template: jinja\n" + header + "{% if v1.distro == 'debian' %}\npackages: [{{ a }}\n{% endif %}",
		"## template: jinja\n" + header + "hostname: {{ v1.local_hostname }}: [",
	} {
		if got := readBack(t, mustRender(t, texts(content), Options{}).Text)[0]; got.content != content || got.mergeType != DefaultMergeType {
			t.Errorf("%q became %+v", content, got)
		}
	}
}

func TestBoundaries(t *testing.T) {
	clashing := texts(script + "--" + DefaultBoundary + "\n")
	mustFail(t, clashing, Options{}, "parts[0]: line 3 starts with the bundle's boundary")
	text := mustRender(t, clashing, Options{Boundary: "my (own) ="}).Text
	if got := readBack(t, text); len(got) != 1 || got[0].content != clashing[0].Content || boundaryOf(text) != "my (own) =" {
		t.Errorf("got %+v", got)
	}
	mustRender(t, texts(script+"echo --"+DefaultBoundary), Options{})
	for _, boundary := range []string{`a"b`, "a ", "a\nb", "é", strings.Repeat("b", 71)} {
		mustFail(t, texts(script), Options{Boundary: boundary}, "boundary must be")
	}
}

func TestScriptsAreNamedToRunInTheOrderWritten(t *testing.T) {
	named := func(filename string) Part { return Part{Content: script, Filename: filename} }
	runcmd := Part{Content: header + "runcmd: [a]"}
	for want, parts := range map[string][]Part{
		"a.sh b.sh":                     {named("a.sh"), named("b.sh")},
		"part-001-b.sh part-002-a.sh":   {named("b.sh"), named("a.sh")},
		"part-001-a.sh part-002-a.sh":   {named("a.sh"), named("a.sh")},
		"part-001-é.sh part-002-ü.sh":   {named("é.sh"), named("ü.sh")},
		"part-001 part-002-a.sh":        {named(""), named("a.sh")},
		"part-001-runcmd":               {named("runcmd")},
		"part-001 part-002 script-003":  {named(""), runcmd, named("")},
		"part-001 script-002-a.sh":      {runcmd, named("a.sh")},
		"part-001-z.sh part-002":        {named("z.sh"), runcmd},
		"z.sh a.sh":                     {named("z.sh"), {Content: script, Filename: "a.sh", ContentType: typePerBoot}},
		"part-001 part-003":             {{Content: "#cloud-config-archive\n- '#!/bin/true'\n- '#!/bin/false'"}, named("")},
		"part-001 script-002 part-003.": {{Content: "## template: jinja\n" + runcmd.Content}, named(""), {Content: header + "{}", Filename: "part-003."}},
	} {
		var got []string
		for _, part := range readBack(t, mustRender(t, parts, Options{}).Text) {
			got = append(got, part.filename)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	many := readBack(t, mustRender(t, texts(slices.Repeat([]string{script}, 1001)...), Options{}).Text)
	if !slices.IsSortedFunc(many, func(a, b readPart) int { return strings.Compare(a.filename, b.filename) }) {
		t.Error("a thousand scripts are out of order")
	}
}

func TestWarnings(t *testing.T) {
	for want, parts := range map[string][]Part{
		`parts[0]: line 3: cloud-init does not know the key "run_cmd" and would ignore it; did you mean "runcmd"?`: texts(header + "fqdn: a\nrun_cmd:\n- a"),
		`line 3: cloud-init does not know the key "hostnme"`:                                                       texts("## template: jinja\n" + header + "hostnme: {{ a }}"),
		`does not know the key "(not shown)"`:                                                                      texts(header + "echo hunter2: a"),
		"line 4: runcmd[1] is a mapping":                                                                           texts(header + "runcmd:\n- a\n- echo b: c\n- [d, 1]\n-"),
		"line 2: bootcmd[0] is a boolean":                                                                          texts(header + "bootcmd: [true]"),
		"line 2: runcmd is a string":                                                                               texts(header + "runcmd: a"),
		"line 5: write_files[2].permissions":                                                                       texts(header + "write_files:\n- permissions: 02755\n- permissions: 420\n- permissions: 644\n- permissions: '644'"),
		`does not read "network"`:                                                                                  texts(header + "network: {}"),
		"parts[2]: its runcmd runs before the script parts[1]":                                                     texts(header+"runcmd: [a]", script, header+"runcmd: [b]"),
		"line 3 has a Windows line end":                                                                            texts(script + "a\r\nb\nc\n"),
		"ignores a boothook that is a template":                                                                    texts("## template: jinja\n#cloud-boothook\n" + script),
	} {
		if got := mustRender(t, parts, Options{}).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one with %q", got, want)
		}
	}
}

func TestKnownPartsAreCheckedWhileOthersAreUnknown(t *testing.T) {
	unknown := Part{Unknown: true}
	if text := mustRender(t, numbered(unknown, Part{Content: "x", ContentType: "text/custom"}), Options{}).Text; text != "" {
		t.Errorf("rendered %q", text)
	}
	mustFail(t, numbered(unknown, Part{Content: "echo"}), Options{}, "parts[1]")
	conflict := texts(header+"ssh_pwauth: true", header+"ssh_pwauth: false")
	mustFail(t, append(conflict, unknown), Options{}, "ssh_pwauth")
	if text := mustRender(t, conflict, Options{Unknown: true}).Text; text != "" {
		t.Errorf("rendered %q", text)
	}
}

func TestLimits(t *testing.T) {
	mustFail(t, nil, Options{}, "at least one part")
	half := script + strings.Repeat("x", MaxBytes/2)
	mustFail(t, texts(half, half), Options{}, "parts[1]", "16 MiB")
	mustFail(t, texts(slices.Repeat([]string{script}, MaxParts+1)...), Options{}, "at most 10000 parts")

	aliases := header + "a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c < 'k'; c++ {
		aliases += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 10) + "]\n"
	}
	mustFail(t, texts(aliases), Options{}, "with aliases expanded")
}

func FuzzMultipart(f *testing.F) {
	for _, seed := range []string{
		script, header + "a: &a {b: [1]}\n<<: *a\nmerge_how: [[dict, replace]]", "#cloud-config-archive\n- {content: 'a: 1', type: text/cloud-config}",
		"## template: jinja\n" + header + "a: {{ b }}", `#cloud-config-jsonp [{"op": "remove", "path": "/a"}]`, heatBundle,
	} {
		f.Add(seed, header+"a: {b: [2]}")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		once, err := Multipart(texts(first, second), Options{})
		if err != nil {
			return
		}
		if twice := mustRender(t, texts(once.Text), Options{}); twice.Text != once.Text {
			t.Errorf("splicing changed\n%q\ninto\n%q", once.Text, twice.Text)
		}
	})
}

func TestANodesUserDataAmongOtherParts(t *testing.T) {
	userData := artifact.Boot{}.UserData()
	for _, declared := range []string{"", typeScript} {
		mustRender(t, []Part{{Content: userData, ContentType: declared}}, Options{})
	}
	const before, between = "#!/bin/sh\necho before\n", "#!/bin/sh\necho between\n"
	written := mustRender(t, []Part{{Content: before}, {Content: handler}, {Content: between}, {Content: userData}}, Options{})
	if safe := mustRender(t, []Part{{Content: before}, {Content: userData}, {Content: handler}, {Content: between}}, Options{}); written.Text != safe.Text {
		t.Error("it is not moved ahead of another part handler")
	}
	_, err := Multipart([]Part{{Content: userData}, {Content: "#!/bin/sh\ntrue\n", ContentType: "text/x-shell-script"}}, Options{})
	if err == nil || !strings.Contains(err.Error(), "did you mean") {
		t.Errorf("a mistyped content type after it gives %v", err)
	}
}
