package cloudinit

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	script = "#!/bin/sh\necho hello\n"
	header = "#cloud-config\n"
)

func texts(contents ...string) []Part {
	parts := make([]Part, len(contents))
	for i, content := range contents {
		parts[i] = Part{Index: i, Content: content}
	}
	return parts
}

func numbered(parts ...Part) []Part {
	for i := range parts {
		parts[i].Index = i
	}
	return parts
}

func mustRender(t testing.TB, parts []Part, options Options) Result {
	t.Helper()
	result, err := Multipart(parts, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustContain(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("missing %q in:\n%s", phrase, text)
		}
	}
}

func mustFail(t testing.TB, parts []Part, options Options, phrases ...string) string {
	t.Helper()
	_, err := Multipart(parts, options)
	if err == nil {
		t.Fatalf("no error, want one with %q", phrases)
	}
	mustContain(t, err.Error(), phrases...)
	return err.Error()
}

// trickyText is made of what MIME and YAML readers treat specially.
var trickyText = rapid.Map(rapid.SliceOfN(rapid.OneOf(
	rapid.SampledFrom([]string{
		"\n", "\n", "\r\n", "\r", " ", "  ", "\t", "a", "word", "From ", "--", "---", "...", "=", "=3D", "é", "日本", "😀", "\u2028", "\u0085", "\ufeff",
		"no", "Off", "y", "~", "null", "0644", "1e3", "1:30", "0x1F", "2024-01-01", ".inf", "<<", ": ", " #", "- ", "|", ">", "'", `"`, `\`, "*", "&", "!", "%", "{", "[", ",",
		"MIME-Version: 1.0", strings.Repeat("x", 1100),
	}),
	rapid.StringN(0, 4, -1),
), 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })

func anyValue(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		trickyText.AsAny(), trickyText.AsAny(), rapid.Bool().AsAny(), rapid.SampledFrom([]any{nil, json.Number("123456789012345678901234567890")}),
		rapid.Map(rapid.Int64(), func(n int64) any { return json.Number(strconv.FormatInt(n, 10)) }),
		rapid.Map(rapid.Float64Range(-1e9, 1e9), func(f float64) any { return json.Number(strconv.FormatFloat(f, 'g', -1, 64)) }),
	}
	if depth > 0 {
		list := rapid.Map(rapid.SliceOfN(anyValue(depth-1), 0, 3), func(items []any) any { return append([]any{}, items...) })
		choices = append(choices, list, anyObject(depth-1).AsAny())
	}
	return rapid.OneOf(choices...)
}

func anyObject(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(trickyText, anyValue(depth), 0, 4)
}

// anyParts are sound parts whose bytes are hard to carry.
var anyParts = rapid.Custom(func(t *rapid.T) []Part {
	parts := make([]Part, rapid.IntRange(1, 6).Draw(t, "count"))
	for i := range parts {
		part := &parts[i]
		part.Index = i
		part.Filename = rapid.SampledFrom([]string{"", "", "a.sh", "z.sh", "runcmd", "..", `q"u\o;te é.sh`, "dir/x.sh", "日本"}).Draw(t, "filename")
		body := trickyText.Draw(t, "body")
		lineEnd := "\n"
		if strings.Contains(body, "\r\n") {
			lineEnd = "\r\n"
		}
		switch rapid.IntRange(0, 4).Draw(t, "type") {
		case 0:
			config, _ := CloudConfig(map[string]any{"runcmd": []any{body}})
			part.Content = config.Text
		case 1:
			part.Content = "#cloud-boothook" + lineEnd + "#!/bin/sh" + lineEnd + body
		case 2:
			part.Content, part.ContentType = "#!/bin/sh"+lineEnd+body, typePerBoot
		default:
			part.Content = "#!/bin/sh" + lineEnd + body
		}
	}
	return parts
})
