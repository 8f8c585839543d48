package yaml11

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Type is what a scalar without quotes or a tag stands for (yaml.org/type). Dates count as strings.
type Type int

// The types that TypeOf tells apart.
const (
	String Type = iota
	Null
	Bool
	Int
	Float
)

var (
	booleans = map[string]bool{
		"yes": true, "Yes": true, "YES": true, "true": true, "True": true, "TRUE": true, "on": true, "On": true, "ON": true,
		"no": false, "No": false, "NO": false, "false": false, "False": false, "FALSE": false, "off": false, "Off": false, "OFF": false,
	}
	integerForm = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatForm   = regexp.MustCompile(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$` +
		`|^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*$|^[-+]?\.(inf|Inf|INF)$|^\.(nan|NaN|NAN)$`)
)

// TypeOf returns the type of a plain scalar.
func TypeOf(text string) Type {
	switch _, isBool := booleans[text]; {
	case text == "" || text == "~" || text == "null" || text == "Null" || text == "NULL":
		return Null
	case isBool:
		return Bool
	case !strings.Contains("+-.0123456789", text[:1]):
		return String
	case integerForm.MatchString(text):
		return Int
	case floatForm.MatchString(text):
		return Float
	}
	return String
}

// ParseBool reads a boolean in any mix of upper and lower case.
func ParseBool(text string) (value, ok bool) {
	value, ok = booleans[strings.ToLower(text)]
	return value, ok
}

// ParseInt fails where Python does, as for 0x_ and for very long numbers.
func ParseInt(text string) (*big.Int, bool) {
	const mostDigits = 4300
	if len(text) > mostDigits {
		return nil, false
	}
	negative, digits := sexagesimal(text)
	total, base := new(big.Int), 0
	if len(digits) > 1 {
		base = 10
	}
	for _, digit := range digits {
		value, ok := new(big.Int).SetString(digit, base)
		if !ok {
			return nil, false
		}
		total.Mul(total, big.NewInt(60)).Add(total, value)
	}
	if negative {
		total.Neg(total)
	}
	return total, true
}

// ParseFloat fails for what is not a finite number.
func ParseFloat(text string) (float64, bool) {
	negative, digits := sexagesimal(text)
	total := 0.0
	for _, digit := range digits {
		value, err := strconv.ParseFloat(digit, 64)
		if err != nil {
			return 0, false
		}
		total = total*60 + value
	}
	if negative {
		total = -total
	}
	return total, !math.IsInf(total, 0) && !math.IsNaN(total)
}

// sexagesimal splits a number such as -1:30 into its sign and its digits in base 60.
func sexagesimal(text string) (negative bool, digits []string) {
	text, negative = strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	return negative, strings.Split(strings.TrimPrefix(text, "+"), ":")
}
