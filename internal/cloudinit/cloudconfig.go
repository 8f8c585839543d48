package cloudinit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

var (
	// plainString is far narrower than YAML allows, so that no reader of any version sees another type in it.
	plainString   = regexp.MustCompile(`^[A-Za-z/]([A-Za-z0-9_./@+= -]*[A-Za-z0-9_./@+=-])?$`)
	reservedWords = strings.Fields("y n yes no on off true false null")
)

// CloudConfig renders a JSON-like object (see jsonvalue) as a cloud-config.
// The text is pure ASCII, which every way of delivering user data leaves intact.
func CloudConfig(config any) (Result, error) {
	object, ok := config.(map[string]any)
	if _, isText := config.(string); isText {
		return Result{}, errors.New("it must be an object, not a string; YAML text can be a part of a bundle as it is")
	} else if !ok {
		return Result{}, fmt.Errorf("it must be an object, not %s", jsonvalue.Kind(config))
	}
	var w yamlWriter
	w.WriteString("#cloud-config\n")
	if err := w.write(object, 0, true); err != nil {
		return Result{}, err
	}
	if w.Len() > MaxBytes {
		return Result{}, errTooLarge
	}
	return Result{Text: w.String(), Warnings: ObjectWarnings(object)}, nil
}

type yamlWriter struct{ bytes.Buffer }

// write adds a value and its line end. inline says that a collection may start on the current line.
func (w *yamlWriter) write(v any, depth int, inline bool) error {
	if depth > MaxDepth {
		return fmt.Errorf("values are nested more than %d deep", MaxDepth)
	}
	if w.Len() > MaxBytes {
		return errTooLarge
	}
	list, _ := v.([]any)
	object, _ := v.(map[string]any)
	if len(list)+len(object) == 0 {
		if !inline {
			w.WriteByte(' ')
		}
		return w.writeScalar(v, depth)
	}
	indent := strings.Repeat("  ", depth)
	lead := "\n" + indent
	if inline {
		lead = ""
	}
	for _, item := range list {
		w.WriteString(lead + "- ")
		if err := w.write(item, depth+1, true); err != nil {
			return err
		}
		lead = indent
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		const longestSimpleKey = 1000 // readers look no further than 1024 characters for the colon
		name := quote(key)
		if len(name) > longestSimpleKey {
			name = "? " + name + "\n" + indent
		}
		w.WriteString(lead + name + ":")
		if err := w.write(object[key], depth+1, false); err != nil {
			return err
		}
		lead = indent
	}
	return nil
}

func (w *yamlWriter) writeScalar(v any, depth int) error {
	switch v := v.(type) {
	case nil:
		w.WriteString("null")
	case bool:
		w.WriteString(strconv.FormatBool(v))
	case []any:
		w.WriteString("[]")
	case map[string]any:
		w.WriteString("{}")
	case json.Number:
		text, err := spellNumber(v)
		if err != nil {
			return err
		}
		w.WriteString(text)
	case string:
		if fitsBlock(v) {
			w.writeBlock(v, depth)
			return nil
		}
		w.WriteString(quote(v))
	default:
		return fmt.Errorf("a value of type %T cannot be written as YAML", v)
	}
	w.WriteByte('\n')
	return nil
}

// spellNumber avoids exponents: YAML 1.1 reads 1e3 as a string.
func spellNumber(number json.Number) (string, error) {
	float, err := number.Float64()
	if err != nil {
		return "", errors.New("a number is too large for cloud-init to read; write it as a string")
	}
	if float == 0 {
		return "0", nil
	}
	if exact, ok := new(big.Rat).SetString(string(number)); ok && exact.IsInt() {
		return exact.Num().String(), nil
	}
	text := strconv.FormatFloat(float, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text, nil
}

// fitsBlock reports whether a literal block can hold the text with no indentation hint and no escapes.
func fitsBlock(text string) bool {
	return strings.Contains(text, "\n") && text[0] > ' ' &&
		!strings.ContainsFunc(text, func(c rune) bool { return c > '~' || c < ' ' && c != '\n' && c != '\t' })
}

func (w *yamlWriter) writeBlock(text string, depth int) {
	switch {
	case strings.HasSuffix(text, "\n\n"):
		w.WriteString("|+\n")
	case strings.HasSuffix(text, "\n"):
		w.WriteString("|\n")
	default:
		w.WriteString("|-\n")
		text += "\n"
	}
	indent := strings.Repeat("  ", depth)
	for line := range strings.Lines(text) {
		if line != "\n" {
			w.WriteString(indent)
		}
		w.WriteString(line)
	}
}

func quote(text string) string {
	if plainString.MatchString(text) && !slices.Contains(reservedWords, strings.ToLower(text)) {
		return text
	}
	quoted := append(make([]byte, 0, len(text)+2), '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', byte(c))
		case c == '\n':
			quoted = append(quoted, `\n`...)
		case c == '\r':
			quoted = append(quoted, `\r`...)
		case c == '\t':
			quoted = append(quoted, `\t`...)
		case c >= ' ' && c <= '~':
			quoted = append(quoted, byte(c))
		case c <= 0xffff:
			quoted = fmt.Appendf(quoted, `\u%04X`, c)
		default:
			quoted = fmt.Appendf(quoted, `\U%08X`, c)
		}
	}
	return string(append(quoted, '"'))
}
