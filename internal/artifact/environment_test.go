package artifact

import (
	"maps"
	"strings"
	"testing"
)

func TestAnEnvironmentIsCheckedWithoutShowingValues(t *testing.T) {
	for entry, want := range map[[2]string]string{
		{"https_proxy", "http://u:secret%2F@proxy:3128/"}: "",
		{"HTTP_PROXY", "proxy:3128"}:                      "",
		{"http_proxy", ""}:                                "",
		{"https_proxy", "http://u:secret/1@proxy"}:        "urlencode()",
		{"HTTPS_PROXY", "http://u:1#secret@proxy"}:        "urlencode()",
		{"https_proxy", "http://u:p@secret@proxy"}:        "urlencode()",
		{"all_proxy", "socks4://secret"}:                  "a proxy's URL",
		{"a;b", "secret"}:                                 `has the name "a;b"`,
		{"UID", "secret"}:                                 "belongs to the shell",
		{"A", "secret\n"}:                                 "a line end",
		{"A", strings.Repeat("secret", 700)}:              "the limit is 4096",
	} {
		got := ""
		if err := CheckEnvironment(map[string]string{entry[0]: entry[1]}); err != nil {
			got = err.Error()
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%.40q gives %q, want %q", entry, got, want)
		}
	}
}

func TestAProxyGetsEverySpellingThatIsNotTaken(t *testing.T) {
	got := SpellProxies(map[string]string{"ALL_PROXY": "all", "HTTP_PROXY": "", "HTTPS_PROXY": "tls", "no_proxy": "near"})
	want := map[string]string{
		"ALL_PROXY": "all", "HTTP_PROXY": "", "http_proxy": "all", "HTTPS_PROXY": "tls", "https_proxy": "tls", "no_proxy": "near", "NO_PROXY": "near",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
