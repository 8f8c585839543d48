package redact

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSpellings(t *testing.T) {
	b64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	long := strings.Repeat("0123456789abcdefghij", 4)
	for name, test := range map[string]struct{ secret, printed, want string }{
		"plain":              {`"hunter2"`, "a hunter2 b hunter", "a *** b hunter"},
		"its start":          {`"postgres://u:pw@db"`, "cannot reach postgres", "cannot reach postgres"},
		"short":              {`"x"`, "a x b", "a *** b"},
		"empty":              {`""`, "a b", "a b"},
		"trimmed":            {`"abc\n"`, "abc.", "***."},
		"one line":           {`"first\n  second\n}"`, "second }", "*** }"},
		"windows lines":      {`"first\nsecond"`, "first\r\nsecond", "***\r\n***"},
		"JSON":               {`"a\"b\\<é"`, `"a\"b\\<é" "a\"b\\\u003cé" "a\"b\\<\u00e9"`, `"***" "***" "***"`},
		"python emoji":       {`"pw😀"`, `pw\ud83d\ude00`, "***"},
		"URL":                {`"p@ss word"`, "p%40ss+word p%40ss%20word", "*** ***"},
		"shell trace":        {`"it's"`, `+ pw='it'\''s'`, "+ pw='***'"},
		"base64":             {`"hunter2"`, b64("hunter2") + " " + b64("hunter2\n"), "*** ***"},
		"base64 in a header": {`"hunter2"`, b64("user:hunter2") + " " + b64("bob:hunter2!"), "dXNlcjp*** Ym9iOm***Ih"},
		"base64 wrapped":     {`"` + long + `"`, b64(long)[:76] + "\n" + b64(long)[76:], "***\n***"},
		"leaves":             {`{"user":"admin","pins":[123456,7]}`, "admin 123456 7 user", "*** *** 7 user"},
		"JSON as text":       {`"{\"pin\": \"plum-7731\"}"`, "pin plum-7731", "pin ***"},
		"number":             {`42`, "is 42", "is ***"},
	} {
		var hide Mask
		hide.Add(json.RawMessage(test.secret))
		if got := hide.Text(test.printed); got != test.want {
			t.Errorf("%s: %q became %q, want %q", name, test.printed, got, test.want)
		}
	}
}

func TestAStreamThatStopsWithinASecretHidesItsStart(t *testing.T) {
	var hide Mask
	hide.AddLiteral("plum-7731-pear")
	for printed, want := range map[string]string{
		"a plum-7731":        "a ***",
		"a plum\x1b[1m-7731": "a ***",
		"a plum-77":          "a plum-77",
		"a plum-7731\n":      "a plum-7731\n",
	} {
		var got strings.Builder
		writer := hide.Writer(&got)
		_, _ = writer.Write([]byte(printed))
		_ = writer.Close()
		if got.String() != want {
			t.Errorf("%q became %q, want %q", printed, got.String(), want)
		}
	}
}

func TestAnySplitOfAStreamHidesExactlyTheSecrets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[abc]{1,5}`), 1, 3).Draw(t, "secrets")
		writes := rapid.SliceOf(rapid.StringMatching(`[abc]{0,6}`)).Draw(t, "writes")
		var hide Mask
		for _, secret := range secrets {
			hide.AddLiteral(secret)
		}
		var got strings.Builder
		writer := hide.Writer(&got)
		for _, write := range writes {
			_, _ = writer.Write([]byte(write))
		}
		_ = writer.Close()

		whole := strings.Join(writes, "")
		want := []byte(whole)
		for at := range whole {
			for _, secret := range secrets {
				if strings.HasPrefix(whole[at:], secret) {
					copy(want[at:], strings.Repeat("*", len(secret)))
				}
			}
		}
		if want := stars.ReplaceAllString(string(want), Cover); got.String() != want {
			t.Fatalf("got %q, want %q", got.String(), want)
		}
	})
}

var stars = regexp.MustCompile(`\*+`)
