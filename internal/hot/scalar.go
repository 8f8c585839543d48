package hot

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The YAML library resolves plain scalars by YAML 1.2. Heat's follows 1.1, and keeps dates as text.
var (
	integerForm = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatForm   = regexp.MustCompile(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$` +
		`|^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*$|^[-+]?\.(inf|Inf|INF)$|^\.(nan|NaN|NAN)$`)
	words = map[string]any{
		"": nil, "~": nil, "null": nil, "Null": nil, "NULL": nil,
		"yes": true, "Yes": true, "YES": true, "true": true, "True": true, "TRUE": true, "on": true, "On": true, "ON": true,
		"no": false, "No": false, "NO": false, "false": false, "False": false, "FALSE": false, "off": false, "Off": false, "OFF": false,
	}
	errNumber = errors.New("this number cannot be sent to Heat; quote it if it is meant as text")
)

// maxDigits is the longest integer that Python converts.
const maxDigits = 4300

func unknownTag(tag string) error {
	return fmt.Errorf("the YAML tag %s cannot be sent to Heat; quote text that starts with !", tag) //nolint:staticcheck // the ! is the subject
}

func scalarValue(source *yaml.Node) (any, error) {
	text := source.Value
	if source.Style&yaml.TaggedStyle != 0 {
		return taggedValue(source.Tag, text)
	}
	if source.Style != 0 {
		return text, nil
	}
	if value, ok := words[text]; ok {
		return value, nil
	}
	switch {
	case !strings.ContainsRune("+-.0123456789", rune(text[0])):
		return text, nil
	case integerForm.MatchString(text):
		return integerValue(text)
	case floatForm.MatchString(text):
		return floatValue(text)
	}
	return text, nil
}

func taggedValue(tag, text string) (any, error) {
	switch tag {
	case "!!str", "!!timestamp":
		return text, nil
	case "!!null":
		return nil, nil
	case "!!int":
		return integerValue(text)
	case "!!float":
		return floatValue(text)
	case "!!bool":
		if value, ok := words[strings.ToLower(text)].(bool); ok {
			return value, nil
		}
		return nil, errors.New("!!bool takes true or false")
	}
	return nil, unknownTag(tag)
}

// sexagesimal splits a number such as -1:30 into its sign and its digits in base 60.
func sexagesimal(text string) (negative bool, digits []string) {
	text, negative = strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	return negative, strings.Split(strings.TrimPrefix(text, "+"), ":")
}

func integerValue(text string) (json.Number, error) {
	if len(text) > maxDigits {
		return "", errNumber
	}
	negative, digits := sexagesimal(text)
	total, base := new(big.Int), 0
	if len(digits) > 1 {
		base = 10
	}
	for _, digit := range digits {
		value, ok := new(big.Int).SetString(digit, base)
		if !ok {
			return "", errNumber
		}
		total.Mul(total, big.NewInt(60)).Add(total, value)
	}
	if negative {
		total.Neg(total)
	}
	return json.Number(total.String()), nil
}

// floatValue spells the number as Python does, since that is what a string parameter makes of it.
func floatValue(text string) (json.Number, error) {
	negative, digits := sexagesimal(text)
	total := 0.0
	for _, digit := range digits {
		value, err := strconv.ParseFloat(digit, 64)
		if err != nil {
			return "", errNumber
		}
		total = total*60 + value
	}
	if math.IsInf(total, 0) || math.IsNaN(total) {
		return "", errNumber
	}
	if negative {
		total = -total
	}
	if size := math.Abs(total); size != 0 && (size < 1e-4 || size >= 1e16) {
		return json.Number(strconv.FormatFloat(total, 'e', -1, 64)), nil
	}
	spelt := strconv.FormatFloat(total, 'f', -1, 64)
	if !strings.Contains(spelt, ".") {
		spelt += ".0"
	}
	return json.Number(spelt), nil
}
