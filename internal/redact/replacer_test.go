package redact

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheLongestSecretAtEachPlaceIsReplaced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[abc]{1,5}`), 0, 8).Draw(t, "secrets")
		text := rapid.StringMatching(`[abc]{0,30}`).Draw(t, "text")
		slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		hidden := labels{}
		var pairs []string
		for _, secret := range secrets {
			hidden[secret] = "<" + secret + ">"
			pairs = append(pairs, secret, hidden[secret])
		}
		if got, want := hidden.replacer().Text(text), strings.NewReplacer(pairs...).Replace(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAQuotedSecretIsHiddenInPart(t *testing.T) {
	long := strings.Repeat("0123456789", 5)
	hide := Quoted([]any{long + "a", long + "z", "plum", "plum-7731", "x"}, "*", "|")
	for text, want := range map[string]string{
		long[:32] + "!":  "*!",
		long[:31] + "!":  long[:31] + "!",
		long + "m":       "*m",
		"plum-77 plum-7": "*-77 *-7",
		"plum-77| pl|pl": "*| *|pl",
		`x 'x' "x"`:      "x * *",
	} {
		if got := hide.Text(text); got != want {
			t.Errorf("%q shows as %q, want %q", text, got, want)
		}
	}
}
