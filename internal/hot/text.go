package hot

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// TrimMark drops the byte order mark that Windows editors put before a text.
func TrimMark(text string) string {
	return strings.TrimPrefix(text, byteOrderMark)
}

// utf16Order returns nil unless data starts with the byte order mark of UTF-16.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	}
	return nil
}

// toUTF8 drops a byte order mark, and converts the UTF-16 that Windows PowerShell writes.
func toUTF8(data []byte) ([]byte, *Error) {
	if order := utf16Order(data); order != nil && len(data)%2 == 0 {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	line := 1
	for text := range bytes.Lines(data) {
		if !utf8.Valid(text) || bytes.Contains(text, []byte{0}) { // as UTF-32 has, and UTF-16 without a mark
			return nil, errorAt(line, "the text is not UTF-8; save the file as UTF-8")
		}
		line++
	}
	return bytes.TrimLeft(data, byteOrderMark), nil
}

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
	case utf16Order(data) != nil || !utf8.Valid(data) && !isBinary:
		return "it looks like text but is not UTF-8, so get_file gives it in base64; save the file as UTF-8"
	case bytes.HasPrefix(data, []byte(byteOrderMark+"#")):
		return "a byte order mark (BOM) hides its first line from cloud-init and from the kernel; save the file as UTF-8 without a BOM"
	case bytes.HasPrefix(data, []byte("#!")) && bytes.ContainsRune(firstLine, '\r'):
		return "its #! line ends in a carriage return (CR), so it would not run in a software deployment; save the file with LF line ends"
	}
	return ""
}
