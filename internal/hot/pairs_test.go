package hot

import "testing"

func TestAKeyAloneInBracketsIsAMap(t *testing.T) {
	for text, want := range map[string]string{
		`[a:]`:                  `[{"a":null}]`,
		`[a:, b, c :]`:          `[{"a":null},"b",{"c":null}]`,
		`[&k a:, *k]`:           `[{"a":null},"a"]`,
		`["a:", 'b:', c:d]`:     `["a:","b:","c:d"]`,
		`{x: [[a:], {b:[c:]}]}`: `{"x":[[{"a":null}],{"b":[{"c":null}]}]}`,
	} {
		root, err := parse([]byte(text))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if root.JSON() != want {
			t.Errorf("%s is read as %s, want %s", text, root.JSON(), want)
		}
	}
}
