package jsonvalue

import (
	"encoding/json"
	"testing"
)

func TestCanonicalSpelling(t *testing.T) {
	for text, want := range map[string]string{
		`{"b":1.0,"a":[1e3,-0.0,0.10]}`:  `{"a":[1000,0,0.1],"b":1}`,
		`123456789012345678901234567890`: `123456789012345678901234567890`,
		`0.1000000000000000055511151231`: `0.1`,
		`["80",80,null,"\u00e9"]`:        `["80",80,null,"é"]`,
		`1e999999999`:                    `1e999999999`,
	} {
		if got := string(Canonical(json.RawMessage(text))); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsNotJSONIsRefusedAndEqualsNothing(t *testing.T) {
	if _, err := Decode([]byte("{} {}")); err == nil {
		t.Error("two values were read as one")
	}
	if broken := json.RawMessage("{"); Equal(broken, broken) {
		t.Error("broken JSON equals itself")
	}
}
