//go:build linux

package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"unicode/utf8"
)

var byteOrderMark = []byte("\ufeff")

func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", path, limit)
	}
	return data, err
}

// describeJSON says where data is wrong without quoting it, as it may hold secrets.
func describeJSON(data []byte, err error) error {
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
