package redact

import (
	"encoding/json"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestFinder(t *testing.T) {
	const database = `{"user": "admin", "port": 5432, "password": "plum-7731"}`
	text := func(value string) string { return string(wire.Quote(value)) }
	certificate := func(filler string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(strings.Repeat(filler, 96))}))
	}
	long := strings.Repeat("0123456789abcdefghij", 4)
	for name, test := range map[string]struct {
		secret, output string
		found          bool
	}{
		"short values":         {database, text("https://web/admin?db=host:5432"), false},
		"keys":                 {database, text("password"), false},
		"a long value":         {database, text("admin:plum-7731@host"), true},
		"in JSON as text":      {text(database), text("plum-7731"), true},
		"seven bytes":          {`["1234567"]`, text("1234567"), false},
		"eight bytes":          {`[12345678]`, `912345678`, true},
		"short but whole":      {text("abc\n"), text("xabcx"), true},
		"whole and respelt":    {`{"z":1,"a":2}`, text("{\n  \"a\": 2,\n  \"z\": 1\n}"), true},
		"whole and nested":     {`{"z":1,"a":2}`, `[{"z": 1, "a": 2}]`, true},
		"as a key":             {text(`a"b\c`), `{"a\"b\\c": null}`, true},
		"a line":               {text("first line\nsecond line"), text("second line"), true},
		"a short line":         {text("first line\nend"), text("the end"), false},
		"URL":                  {text("p@ss"), text("https://u:p%40ss@host"), true},
		"shell":                {text("it's"), text(`'it'\''s'`), true},
		"base64 of a short":    {text("abc"), text(inBase64("abc\n")), true},
		"base64 in a header":   {database, text(inBase64("bob:plum-7731")), true},
		"base64 wrapped":       {text(long), text(inBase64(long)[:50] + "\n" + inBase64(long)[50:]), true},
		"base64 of a newline":  {text(long[:57]), text("Cg=="), false},
		"another PEM":          {text(certificate("a")), text(certificate("b")), false},
		"another PEM, encoded": {text(certificate("a")), text(inBase64(certificate("b"))), false},
		"a line of the PEM":    {text(certificate("a")), text(strings.Split(certificate("a"), "\n")[1]), true},
		"empty":                {`""`, text("a\n"), false},
		"empty list":           {`[]`, `{"a": []}`, false},
	} {
		if got := NewFinder(json.RawMessage(test.secret)).FoundIn(json.RawMessage(test.output)); got != test.found {
			t.Errorf("%s: found is %v", name, got)
		}
	}
}
