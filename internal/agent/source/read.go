//go:build linux

package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
)

// ReadFile reads a file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	data, err := bounded.ReadFile(path, limit)
	if errors.Is(err, bounded.ErrTooLarge) {
		return nil, fmt.Errorf("%s is %w of %d bytes", path, bounded.ErrTooLarge, limit)
	}
	return data, err
}

// UTF8Text drops a byte order mark. It leaves data that has a NUL byte, such as UTF-16, for the caller to refuse.
func UTF8Text(data []byte) []byte {
	if charset.HasBOM(data) && bytes.IndexByte(data, 0) < 0 {
		return charset.Decode(data)
	}
	return data
}

// DescribeJSON says where data is wrong without quoting it, as it may hold secrets.
func DescribeJSON(data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := data[:max(syntax.Offset-1, 0)]
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		return fmt.Errorf("invalid JSON at line %d, column %d", bytes.Count(before, []byte("\n"))+1, column)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return errors.New("invalid JSON")
	}
	if mismatch.Field == "" {
		return errors.New("the JSON is not an object")
	}
	return fmt.Errorf("%q has the wrong type: expected %s", mismatch.Field, cmp.Or(kindNames[mismatch.Type.Kind()], "another"))
}

var kindNames = map[reflect.Kind]string{
	reflect.String: "text", reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Int64: "a whole number",
	reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
}
