package swift

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestBestKey(t *testing.T) {
	const long, longer = "twenty characters ok", "more than twenty characters"
	for keys, want := range map[Keys]string{
		{}: "", {long}: long, {"", long}: long, {longer, long}: long,
		{"short"}: "", {long, "short"}: long, {"", "short"}: "short", {"one", "two"}: "two",
	} {
		if got := keys.Best(); got != want {
			t.Errorf("%q gives %q, want %q", keys, got, want)
		}
	}
}

// The signatures are from Python's hmac.
func TestSignedURLs(t *testing.T) {
	for _, c := range []struct {
		endpoint string
		digest   Digest
		want     string
	}{
		{"https://s/v1/AUTH_p/", SHA256, "7fbaadc998fd7683b3855795261b92e316969f48b0ead9b3ecbcf1e70c4fde18"},
		{"https://s/swift/v1/AUTH_p", SHA512, "f8f95ea8a950fbf2c2faae17ea786e233aabf5099d352cdda226dff58424dd3ccd0a6da7bef0034ac6e3ca6f26648a0ce419f2ebe62cab33114a1c419ecf2c2d"},
		{"https://s/swift/v1", SHA1, "965b02e25d8ad94d01e17e1b7ba3353eac60a79e"},
	} {
		signer, err := New(nil, c.endpoint).Signer(t.Context(), "box", Scheme{Digest: c.digest}, "key")
		if err != nil {
			t.Fatal(err)
		}
		want := strings.TrimSuffix(c.endpoint, "/") + "/box/document?temp_url_sig=" + c.want + "&temp_url_expires=1000"
		if got := signer.URL(http.MethodGet, "document", time.Unix(1000, 0)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARefusalNamesTheOperatorsSetting(t *testing.T) {
	for refusal, want := range map[RefusedError]string{
		{"https://s/v1/AUTH_p", http.StatusUnauthorized}:    "tempurl before authtoken",
		{"https://s/swift/v1", http.StatusForbidden}:        "rgw_swift_account_in_url",
		{"https://s/swift/v1/AUTH_p", http.StatusForbidden}: "rgw_swift_url_prefix",
	} {
		if text := refusal.Error(); !strings.Contains(text, want) || !strings.Contains(text, refusal.endpoint) {
			t.Errorf("%s lacks %q", text, want)
		}
	}
}
