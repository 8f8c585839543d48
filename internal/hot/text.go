package hot

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

// plainText returns UTF-8 unchanged, and anything else in base64, in lines as the OpenStack CLI writes them.
func plainText(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	const bytesPerLine = 57
	var text strings.Builder
	for line := range slices.Chunk(data, bytesPerLine) {
		text.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return text.String()
}

// plainTextWarning says why a file that is meant as text would not work once plainText has passed it on, or is "".
func plainTextWarning(data []byte) string {
	isBinary := slices.ContainsFunc(data, func(c byte) bool { return c < '\t' || c > '\r' && c < ' ' })
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	switch {
	case !utf8.Valid(data) && (charset.HasBOM(data) || !isBinary):
		return "it looks like text but is not UTF-8, so get_file gives it in base64; save the file as UTF-8"
	case bytes.HasPrefix(data, []byte(charset.BOM+"#")):
		return "a byte order mark (BOM) hides its first line from cloud-init and from the kernel; save the file as UTF-8 without a BOM"
	case bytes.HasPrefix(data, []byte("#!")) && bytes.ContainsRune(firstLine, '\r'):
		return "its #! line ends in a carriage return (CR), so it would not run in a software deployment; save the file with LF line ends"
	}
	return ""
}
