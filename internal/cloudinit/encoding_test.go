package cloudinit

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"
)

// noise returns text whose bytes come from a fixed formula, so that golden values can rest on it.
func noise(size int, pick func(random uint64) string) string {
	var text strings.Builder
	for state := uint64(1); text.Len() < size; {
		state = state*6364136223846793005 + 1442695040888963407
		text.WriteString(pick(state >> 32))
	}
	return text.String()[:size]
}

func commands(size int) string {
	return noise(size, func(n uint64) string {
		return fmt.Sprintf("install -m 0644 /srv/%d /etc/app/%x.conf\n", n%977, n%65521)
	})
}

func randomBytes(size int) string {
	return noise(size, func(n uint64) string { return string([]byte{byte(n)}) })
}

func checkGzip(t *testing.T, text string) {
	t.Helper()
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(GzipBase64(text))))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(reader); err != nil || string(got) != text {
		t.Fatalf("%d bytes came back as %d: %v", len(text), len(got), err)
	}
}

func TestGzipRoundTripsAndDoesNotDependOnEarlierCalls(t *testing.T) {
	first := GzipBase64(commands(3000))
	for _, text := range []string{"", "a", strings.Repeat("\x00", 100_000), commands(200_000), randomBytes(100_000)} {
		checkGzip(t, text)
		if GzipBase64(commands(3000)) != first {
			t.Fatalf("the bytes changed after compressing %d others", len(text))
		}
	}
}

func TestEncode(t *testing.T) {
	for encoding, want := range map[string]string{"none": "hi", "base64": "aGk=", "gzip+base64": GzipBase64("hi")} {
		if got, err := Encode("hi", encoding); got != want || err != nil {
			t.Errorf("%s gives %q, %v", encoding, got, err)
		}
	}
	if _, err := Encode("hi", "gzip"); err == nil || !strings.Contains(err.Error(), "gzip+base64") {
		t.Errorf("got %v", err)
	}
}

func TestSizeWarning(t *testing.T) {
	const mostThatFits = 49149
	if warning := SizeWarning(commands(mostThatFits), "gzip"); warning != "" {
		t.Error(warning)
	}
	text := commands(mostThatFits + 1)
	mustContain(t, SizeWarning(text, "gzip"), "at most 65535", "65536 bytes plain", fmt.Sprint(len(GzipBase64(text)), " bytes compressed"), "Use gzip")
	mustContain(t, SizeWarning(randomBytes(60_000), "gzip"), "Neither fits")
}
