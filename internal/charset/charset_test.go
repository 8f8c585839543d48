package charset

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	long := strings.Repeat("é\r\n", 5000)
	for name, c := range map[string]struct {
		data, want string
		hasBOM     bool
	}{
		"empty":            {"", "", false},
		"UTF-8":            {long, long, false},
		"Latin-1":          {"caf\xe9", "caf\xe9", false},
		"bare UTF-16":      {"a\x00b\x00", "a\x00b\x00", false},
		"BOM inside":       {"a" + BOM, "a" + BOM, false},
		"BOM alone":        {BOM, "", true},
		"UTF-8 with BOM":   {BOM + long + "\xff", long + "\xff", true},
		"two BOMs":         {BOM + BOM + "a", BOM + "a", true},
		"UTF-16 LE":        {"\xff\xfe" + strings.Repeat("\xe9\x00\r\x00\n\x00", 5000), long, true},
		"UTF-16 BE":        {"\xfe\xff\x00a\xd8\x3d\xde\x00", "a😀", true},
		"UTF-16 cut short": {"\xff\xfea\x00b", "a\ufffd", true},
	} {
		if Decode(c.data) != c.want || string(Decode([]byte(c.data))) != c.want || HasBOM(c.data) != c.hasBOM {
			t.Errorf("%s: got %.20q, HasBOM %v", name, Decode(c.data), HasBOM(c.data))
		}
	}
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "",
		BOM + BOM + "a\r\nb\r\n":   "a\nb\n",
		"a\r\nb\nc\r":              "a\nb\nc",
		"a\r\r\nb\r\r\n":           "a\nb\n",
		"\n  #!/bin/sh\r\nb\r\n":   "\n  #!/bin/sh\nb\n",
		"\r\na\nb":                 "\na\nb",
		"a\rb\r":                   "a\nb\n",
		"#!/bin/sh\rb":             "#!/bin/sh\nb",
		"tr -d '\r'\r\n":           "tr -d '\r'\n",
		"tr -d '\r'":               "tr -d '\r'",
		"cat <<E\na\r\nb\r\nE\n":   "cat <<E\na\r\nb\r\nE\n",
		BOM + "a\n" + BOM + "\r\n": "a\n" + BOM + "\r\n",
	} {
		if got := Clean(text); got != want || Clean(got) != got {
			t.Errorf("%q gives %q and then %q, want %q", text, got, Clean(got), want)
		}
	}
}
