// Package jsonvalue handles values whose shape only the user knows.
// A value is nil, bool, string, json.Number, []any or map[string]any.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"strconv"
	"strings"
)

// Decode reads one JSON value and keeps every digit of its numbers. No data at all is null.
func Decode(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return value, nil
}

// Canonical returns one spelling for all values of equal content. Digests of it are stored, so it must never change.
// The value may be anything that encoding/json can write; what it cannot write gives nil.
func Canonical(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	tree, _ := Decode(data)
	data, _ = json.Marshal(respell(tree))
	return data
}

// Equal compares by content: key order and the spelling of numbers do not count.
func Equal(a, b any) bool {
	left := Canonical(a)
	return left != nil && bytes.Equal(left, Canonical(b))
}

func respell(value any) any {
	switch value := value.(type) {
	case json.Number:
		return canonicalNumber(value)
	case []any:
		for i, item := range value {
			value[i] = respell(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = respell(item)
		}
	}
	return value
}

// canonicalNumber keeps integers whole and rounds the rest to 64 bits, as OpenStack's Python does.
func canonicalNumber(number json.Number) json.Number {
	if integer, ok := new(big.Int).SetString(string(number), 10); ok {
		return json.Number(integer.String())
	}
	float, err := number.Float64()
	switch {
	case err != nil:
		return number
	case float == 0:
		return "0"
	}
	return json.Number(strconv.FormatFloat(float, 'f', -1, 64))
}

// Kind names a value's type in Terraform's words, for messages that must not show the value.
func Kind(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "a bool"
	case string:
		return "a string"
	case json.Number:
		return "a number"
	case []any:
		return "a list"
	}
	return "an object"
}

// IsCollection reports whether a value is a list or an object.
func IsCollection(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// SplitList reads text as Heat reads a comma-delimited list. Empty text has no items.
func SplitList(text string) []any {
	list := []any{}
	if text != "" {
		for item := range strings.SplitSeq(text, ",") {
			list = append(list, item)
		}
	}
	return list
}
