package cloudinit

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// NovaLimit is the most user data that Nova takes, counted after base64.
const NovaLimit = 65535

// Encode returns text in the named form.
func Encode(text, encoding string) (string, error) {
	switch encoding {
	case "none":
		return text, nil
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(text)), nil
	case "gzip+base64":
		return GzipBase64(text), nil
	}
	return "", fmt.Errorf("encoding: not a known encoding; %s", suggest.Hint(encoding, []string{"none", "base64", "gzip+base64"}))
}

// gzipWriters saves the megabyte that each writer allocates. The module is pinned and the level is fixed: other
// bytes would rebuild servers, and Go's own compressor changes between releases.
var gzipWriters = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestCompression) // the level is valid
	return writer
}}

// GzipBase64 compresses text and encodes it on one line.
func GzipBase64(text string) string {
	var compressed bytes.Buffer
	writer := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(&compressed)
	writer.ModTime = time.Unix(0, 0)
	_, _ = writer.Write([]byte(text)) // writing to memory cannot fail
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(compressed.Bytes())
}

// SizeWarning says how far text is past Nova's limit, or is "". compressedForm tells the user where to get the smaller form.
func SizeWarning(text, compressedForm string) string {
	plain := base64.StdEncoding.EncodedLen(len(text))
	if plain <= NovaLimit {
		return ""
	}
	compressed := len(GzipBase64(text))
	advice := "Use " + compressedForm + ", which fits."
	if compressed > NovaLimit {
		advice = "Neither fits: move large files into a heat_software_deployment, or have the machine download them."
	}
	return fmt.Sprintf("Nova takes at most %d bytes of user data, counted after base64. This is %d bytes plain (%d before base64) and %d bytes compressed. %s",
		NovaLimit, plain, len(text), compressed, advice)
}
