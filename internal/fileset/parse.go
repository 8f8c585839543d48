package fileset

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/exclude"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Spec is one entry of `files`. With no Source, Input or Link, it is a file that holds Content.
type Spec struct {
	// Key is the path as the user wrote it, and Path its clean form.
	Key, Path     string
	Source, Input string
	// Link is the target of a symbolic link.
	Link    string
	Content []byte
	// Mode is nil for the default.
	Mode         *uint32
	Owner, Group string
	// Exclude has the patterns for what a directory source leaves out.
	Exclude []string
	// Purge has the machine remove from the directory whatever is neither shipped nor excluded.
	Purge bool
	// Substitute has the name of an input for each placeholder in the file.
	Substitute map[string]string
	// OnChange is a script that runs when the entry has changed on the machine.
	OnChange string
	// Partial says that some of the entry is not known yet, so it cannot be scanned.
	Partial bool
}

func (s Spec) hasContent() bool { return s.Source == "" && s.Input == "" && s.Link == "" }

// Unknown stands for an entry of `files`, or a field of one, that is not known yet.
type Unknown struct{}

// EntryError is a fault in one entry of `files`, or in its source.
type EntryError struct {
	Key string
	// Err continues a sentence that starts with the entry's name.
	Err error
}

func (e *EntryError) Error() string { return fmt.Sprintf("files[%q] %s", e.Key, e.Err) }
func (e *EntryError) Unwrap() error { return e.Err }

var (
	contentFields = []string{"source", "content", "content_base64", "input", "link"}
	allFields     = append(slices.Clone(contentFields), "mode", "owner", "group", "exclude", "purge", "substitute", "on_change")
	modePattern   = regexp.MustCompile(`^0?[0-7]{3,4}$`)
	ownerPattern  = regexp.MustCompile(`^[^-:/\s\pC][^:/\pC]*$`)
)

// longestOwner is not in ownerPattern, where a counted repeat would take 10 MB to compile at every start.
const longestOwner = 255

// Parse reads `files`, whose values are jsonvalues or Unknown, and returns its entries in the order of their paths.
// Null entries and fields count as absent. It reads no source, and its errors never show content.
func Parse(files map[string]any) ([]Spec, error) {
	var specs []Spec
	keys := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(files)) {
		if files[key] == nil {
			continue
		}
		spec, err := parseEntry(key, files[key])
		if err != nil {
			return nil, &EntryError{key, err}
		}
		// An entry that is not known may yet be null.
		if files[key] != (Unknown{}) {
			if other, taken := keys[spec.Path]; taken {
				return nil, &EntryError{key, fmt.Errorf("is the same path as %q; keep one of them", other)}
			}
			keys[spec.Path] = key
		}
		if len(keys) > wire.MaxFiles {
			return nil, &EntryError{key, errTooMany}
		}
		specs = append(specs, spec)
	}
	slices.SortFunc(specs, func(a, b Spec) int { return strings.Compare(a.Path, b.Path) })
	return specs, nil
}

func parseEntry(key string, value any) (spec Spec, err error) {
	spec.Key = key
	spec.Path, err = cleanPath(key)
	if err != nil {
		return spec, err
	}
	if value == (Unknown{}) {
		spec.Partial = true
		return spec, nil
	}
	fields, isObject := value.(map[string]any)
	if !isObject {
		return spec, fmt.Errorf(`is %s; it must be an object, such as { source = "PATH" } or { content = "TEXT" }`, jsonvalue.Kind(value))
	}
	var given []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := fields[name]
		switch {
		case !slices.Contains(allFields, name):
			return spec, fmt.Errorf("has the unknown key %q; %s", name, suggest.Hint(name, allFields))
		case field == (Unknown{}):
			spec.Partial = true
		case field != nil:
			if err := spec.set(name, field); err != nil {
				return spec, err
			}
			if slices.Contains(contentFields, name) {
				given = append(given, name)
			}
		}
	}
	switch {
	case len(given) > 1:
		return spec, fmt.Errorf("has both %s and %s; give only one", given[0], given[1])
	case len(given) == 0 && !spec.Partial:
		return spec, errors.New("needs one of source, content, content_base64, input and link")
	case len(given) == 1 && spec.Source == "" && namesDirectory(key):
		return spec, errNotDirectory
	case len(spec.Substitute) > 0 && (spec.Input != "" || spec.Link != ""):
		return spec, errSubstituteNeedsFile
	case spec.Link != "" && spec.Mode != nil:
		return spec, errors.New("has a mode, which a link cannot have")
	case len(given) == 1 && spec.Source == "":
		return spec, cmp.Or(spec.checkNotDirectory(), spec.checkContent())
	case spec.Purge:
		return spec, wire.CheckPurge(spec.Path)
	}
	return spec, nil
}

// checkNotDirectory refuses what only a directory source can have.
func (s *Spec) checkNotDirectory() error {
	if len(s.Exclude) > 0 {
		return errors.New("has exclude, which is for a source that is a directory")
	}
	if s.Purge {
		return errors.New("has purge, which is for a source that is a directory")
	}
	return nil
}

func (s *Spec) set(name string, value any) error {
	switch name {
	case "exclude":
		return s.setExclude(value)
	case "purge":
		return s.setPurge(value)
	case "substitute":
		return s.setSubstitute(value)
	}
	return s.setText(name, value)
}

func (s *Spec) setPurge(value any) error {
	switch value {
	case true, "true": // Terraform makes text of a bool in a map whose other values are text
		s.Purge = true
	case false, "false":
	default:
		return fmt.Errorf("has %s as its purge; it must be true or false", jsonvalue.Kind(value))
	}
	return nil
}

func (s *Spec) setExclude(value any) error {
	items, isList := value.([]any)
	if !isList {
		return fmt.Errorf(`has %s as its exclude; it must be a list, such as ["*.log"] or [file(".gitignore")]`, jsonvalue.Kind(value))
	}
	var texts []string
	for _, item := range items {
		text, isText := item.(string)
		if !isText && item != nil {
			return fmt.Errorf("has %s in exclude; each pattern must be a string", jsonvalue.Kind(item))
		}
		texts = append(texts, text)
	}
	s.Exclude = exclude.Patterns(texts)
	_, err := exclude.Compile(s.Exclude)
	return err
}

func (s *Spec) setText(name string, value any) (err error) {
	text, isText := value.(string)
	number, isNumber := value.(json.Number)
	switch {
	case isNumber && name == "mode":
		return errors.New(`has a number as its mode, which could be octal or decimal; write it in quotes, such as mode = "0644"`)
	case isNumber && (name == "owner" || name == "group"):
		if _, err := strconv.ParseUint(number.String(), 10, 32); err != nil {
			return fmt.Errorf("has the %s %s, which is no id", name, number)
		}
		text = number.String()
	case !isText:
		return fmt.Errorf("has %s as its %s; it must be a string", jsonvalue.Kind(value), name)
	case text == "" && name != "content" && name != "content_base64":
		return fmt.Errorf("has an empty %s", name)
	}
	switch name {
	case "source":
		s.Source = text
	case "input":
		s.Input = text
	case "link":
		s.Link = text
		if err := checkPath(text); err != nil {
			return fmt.Errorf("has a link whose target %w", err)
		}
	case "on_change":
		return s.setOnChange(text)
	case "content":
		s.Content = []byte(text)
	case "content_base64":
		s.Content, err = base64.StdEncoding.DecodeString(text)
		if err != nil {
			return fmt.Errorf("cannot decode its content_base64: %w", err)
		}
	case "mode":
		if !modePattern.MatchString(text) {
			return fmt.Errorf(`has the mode %q; it must be three or four octal digits, such as "0644"`, text)
		}
		mode, _ := strconv.ParseUint(text, 8, 32)
		s.Mode = new(uint32(mode))
	case "owner":
		s.Owner = text
		return checkOwner(name, text)
	case "group":
		s.Group = text
		return checkOwner(name, text)
	}
	return nil
}

func checkOwner(field, name string) error {
	if utf8.RuneCountInString(name) > longestOwner || !ownerPattern.MatchString(name) {
		return fmt.Errorf("has the %s %q; it must be one name or number, as owner and group are separate keys", field, name)
	}
	return nil
}
