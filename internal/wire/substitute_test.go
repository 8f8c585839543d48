package wire

import (
	"strings"
	"testing"
)

func TestSubstituteTakesValuesAsPlainText(t *testing.T) {
	values := map[string]string{"PW": `$1 \n & PW2`, "PW2": "\xff"}
	filled, err := Substitute([]byte("a=PW\r\nb=PW2PW\x00"), values)
	if want := "a=$1 \\n & PW2\r\nb=\xff$1 \\n & PW2\x00"; err != nil || string(filled) != want {
		t.Errorf("got %q and %v, want %q", filled, err, want)
	}
}

func TestSubstituteSaysWhatIsWrong(t *testing.T) {
	for _, test := range []struct {
		template string
		values   map[string]string
		want     string
	}{
		{"a", map[string]string{"@B@": "hunter2"}, `lacks the placeholder "@B@"`},
		{"PW2", map[string]string{"PW": "hunter2", "PW2": "hunter2"}, `lacks the placeholder "PW"`},
		{"a", map[string]string{"": "hunter2"}, `lacks the placeholder ""`},
		{strings.Repeat("x", 10), map[string]string{"x": strings.Repeat("hunter2", 1<<20)}, "larger than 64 MiB"},
	} {
		_, err := Substitute([]byte(test.template), test.values)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}
