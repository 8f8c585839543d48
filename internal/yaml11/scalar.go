package yaml11

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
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

// TagOf returns the type of a scalar that has no quotes and no tag (yaml.org/type). Dates count as strings.
func TagOf(text string) string {
	_, isBool := booleans[text]
	switch {
	case text == "" || text == "~" || text == "null" || text == "Null" || text == "NULL":
		return "!!null"
	case isBool:
		return "!!bool"
	case !strings.Contains("+-.0123456789", text[:1]):
		return "!!str"
	case integerForm.MatchString(text):
		return "!!int"
	case floatForm.MatchString(text):
		return "!!float"
	}
	return "!!str"
}

// Scalar reads text as the type that tag names. It fails if the text does not fit, or if JSON cannot hold the value.
func Scalar(tag, text string) (*Node, bool) {
	switch tag {
	case "!!str":
		return &Node{Kind: String, Text: text}, true
	case "!!null":
		return &Node{Kind: Null}, true
	case "!!bool":
		if truth, ok := booleans[strings.ToLower(text)]; ok {
			return FromValue(truth), true
		}
	case "!!int":
		if integer, ok := parseInt(text); ok {
			return &Node{Kind: Number, Text: integer.String(), Octal: text[0] == '0'}, true
		}
	case "!!float":
		if float, ok := ParseFloat(text); ok {
			return &Node{Kind: Number, Text: spellFloat(float)}, true
		}
	}
	return nil, false
}

// spellFloat spells as Python does, since that is what a string parameter in Heat makes of the number.
func spellFloat(float float64) string {
	if size := math.Abs(float); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(float, 'e', -1, 64)
	}
	text := strconv.FormatFloat(float, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// parseInt fails where Python does, as for 0x_ and for very long numbers.
func parseInt(text string) (*big.Int, bool) {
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
