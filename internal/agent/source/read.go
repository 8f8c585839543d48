//go:build linux

package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

var byteOrderMark = []byte("\ufeff")

// describeJSON says where JSON is wrong without quoting it, as it may hold secrets.
func describeJSON(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return errors.New("the JSON is not an object")
		}
		return fmt.Errorf("%q has the wrong type", mismatch.Field)
	}
	return errors.New("invalid JSON")
}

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
