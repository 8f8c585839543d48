package fileset

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// inputFileMode is the default for a file that holds an input, which may be secret.
const inputFileMode = 0o600

// maxPlaceholderBytes bounds the time that it takes to fill a file.
const maxPlaceholderBytes = 255

var errSubstituteNeedsFile = errors.New("has substitute, which is for content, content_base64 or a source that is one file")

// InputFiles returns the entries that are known to hold inputs, with only their paths and those inputs.
func InputFiles(specs []Spec) []wire.FileEntry {
	var files []wire.FileEntry
	for _, spec := range specs {
		file := wire.FileEntry{Path: spec.Key, Input: spec.Input, Substitute: spec.Substitute}
		if len(file.Inputs()) > 0 {
			files = append(files, file)
		}
	}
	return files
}

// setSubstitute's errors show no input's name, since a user may have put the value there.
func (s *Spec) setSubstitute(value any) error {
	pairs, isObject := value.(map[string]any)
	if !isObject {
		return fmt.Errorf(`has %s as its substitute; it must be an object, such as { "@TOKEN@" = "token" }`, jsonvalue.Kind(value))
	}
	if len(pairs) > wire.MaxPlaceholders {
		return fmt.Errorf("has %d placeholders in substitute, and the limit is %d", len(pairs), wire.MaxPlaceholders)
	}
	s.Substitute = map[string]string{}
	for _, placeholder := range slices.Sorted(maps.Keys(pairs)) {
		input, _ := pairs[placeholder].(string)
		switch {
		case pairs[placeholder] == nil:
		case placeholder == "" || len(placeholder) > maxPlaceholderBytes:
			return fmt.Errorf("has a placeholder of %d bytes in substitute; each must have 1 to %d", len(placeholder), maxPlaceholderBytes)
		case pairs[placeholder] == (Unknown{}):
			s.Partial = true
		case input == "":
			return fmt.Errorf("must give the name of an input for the placeholder %q", placeholder)
		default:
			s.Substitute[placeholder] = input
		}
	}
	return nil
}

// checkContent refuses a content that the machine could not fill.
func (s *Spec) checkContent() error {
	if len(s.Substitute) == 0 {
		return nil
	}
	if err := checkTemplateSize(int64(len(s.Content))); err != nil {
		return err
	}
	return s.checkTemplate(s.Content)
}

func checkTemplateSize(size int64) error {
	if size > wire.MaxSubstitutedBytes {
		return fmt.Errorf("has substitute, which is for a file of at most %d MiB", wire.MaxSubstitutedBytes>>20)
	}
	return nil
}

func (s *Spec) checkTemplate(template []byte) error {
	noValues := map[string]string{}
	for placeholder := range s.Substitute {
		noValues[placeholder] = ""
	}
	_, err := wire.Substitute(template, noValues)
	return err
}

// checkSourceTemplates is checkContent for the sources. It reads them through the set, and so checks the very bytes that were scanned.
func (s *Set) checkSourceTemplates(items []*item) error {
	for _, item := range items {
		if len(item.Substitute) == 0 || item.source == "" {
			continue
		}
		if err := checkTemplateSize(item.Size); err != nil {
			return &EntryError{item.spec.Key, err}
		}
		template, err := s.read(item.SHA256)
		if err != nil {
			return err
		}
		if err := item.spec.checkTemplate(template); err != nil {
			return &EntryError{item.spec.Key, err}
		}
	}
	return nil
}

func (s *Set) read(digest string) ([]byte, error) {
	content, err := s.Open(digest)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
