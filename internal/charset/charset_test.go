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
