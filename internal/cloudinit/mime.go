package cloudinit

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// DefaultBoundary separates parts unless the user chooses another.
const DefaultBoundary = "heat-bundle-boundary"

// RFC 2046, section 5.1.1.
var boundaryPattern = regexp.MustCompile(`^[0-9A-Za-z'()+_,\-./:=? ]{0,69}[0-9A-Za-z'()+_,\-./:=?]$`)

func writeMIME(parts []*leaf, boundary string) string {
	var out strings.Builder
	size := 256
	for _, part := range parts {
		size += len(part.Content) + 320
	}
	out.Grow(size)
	fmt.Fprintf(&out, "Content-Type: multipart/mixed; boundary=\"%s\"\nMIME-Version: 1.0\n", boundary)
	for _, part := range parts {
		// The line end before a boundary belongs to the boundary, not to the part above.
		fmt.Fprintf(&out, "\n--%s\n", boundary)
		writePart(&out, part)
	}
	fmt.Fprintf(&out, "\n--%s--\n", boundary)
	return out.String()
}

func writePart(out *strings.Builder, part *leaf) {
	out.WriteString("Content-Type: " + part.ContentType)
	if strings.HasPrefix(part.ContentType, "text/") {
		out.WriteString(`; charset="utf-8"`)
	}
	encoding := transferEncoding(part.Content)
	fmt.Fprintf(out, "\nContent-Transfer-Encoding: %s\nContent-Disposition: attachment; %s\n", encoding, filenameParameter(part.Filename))
	if part.mayBe(typeCloudConfig) {
		fmt.Fprintf(out, "X-Merge-Type: %s\n", part.MergeType)
	}
	if part.launchIndex != "" {
		fmt.Fprintf(out, "Launch-Index: %s\n", part.launchIndex)
	}
	out.WriteByte('\n')
	if encoding != "base64" {
		out.WriteString(part.Content)
		return
	}
	const lineLength = 76
	encoded := base64.StdEncoding.EncodeToString([]byte(part.Content))
	for ; len(encoded) > lineLength; encoded = encoded[lineLength:] {
		out.WriteString(encoded[:lineLength])
		out.WriteByte('\n')
	}
	out.WriteString(encoded)
}

// transferEncoding leaves content raw wherever cloud-init reads it back intact, since base64 costs a third more.
// cloud-init mangles raw bytes beyond ASCII, and takes a final CR for part of the boundary.
func transferEncoding(content string) string {
	const longest7bitLine = 998
	if strings.HasSuffix(content, "\r") {
		return "base64"
	}
	encoding, lineStart := "7bit", 0
	for i := range len(content) {
		c := content[i]
		switch {
		case c == 0 || c >= utf8.RuneSelf:
			return "base64"
		case c == '\n':
			lineStart = i + 1
		case c == '\r' || i-lineStart >= longest7bitLine:
			encoding = "binary"
		}
	}
	return encoding
}

// filenameParameter spells any name that is not simple as RFC 2231 says.
func filenameParameter(name string) string {
	var escaped strings.Builder
	for _, c := range []byte(name) {
		if isAlphanumeric(rune(c)) || c == '.' || c == '-' || c == '_' {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	if escaped.Len() == len(name) {
		return `filename="` + name + `"`
	}
	return "filename*=utf-8''" + escaped.String()
}

// boundaryClash returns the first line that a reader could take for the boundary, or 0.
func boundaryClash(content, boundary string) int {
	at := indexAtLineStart(content, "--"+boundary, 0)
	if at < 0 {
		return 0
	}
	return lineAt(content, at)
}

// indexAtLineStart finds prefix at the start of a line. As in Python's MIME parser, a lone CR ends a line too.
func indexAtLineStart(text, prefix string, from int) int {
	for {
		found := strings.Index(text[from:], prefix)
		if found < 0 {
			return -1
		}
		at := from + found
		if at == 0 || text[at-1] == '\n' || text[at-1] == '\r' {
			return at
		}
		from = at + 1
	}
}

func lineAt(text string, offset int) int {
	return strings.Count(text[:offset], "\n") + 1
}

func isAlphanumeric(c rune) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}
