package fileset

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const maxOnChangeBytes = 64 << 10

func (s *Spec) setOnChange(script string) error {
	s.OnChange = charset.Clean(script)
	switch {
	case !path.IsAbs(s.Path):
		return errors.New("has on_change, but a relative path is new for each run; put the command in the script")
	case len(s.OnChange) > maxOnChangeBytes:
		return fmt.Errorf("has an on_change that is longer than the limit of %d KiB; ship a longer script, and call it", maxOnChangeBytes>>10)
	case strings.TrimSpace(s.OnChange) == "":
		return errors.New("has an empty on_change")
	case strings.ContainsRune(s.OnChange, 0) || !utf8.ValidString(s.OnChange):
		return errors.New("has an on_change that is not UTF-8 text, or holds a NUL character")
	}
	return nil
}

// watchesOf takes specs in the order of their paths.
func watchesOf(specs []Spec) []wire.Watch {
	var watches []wire.Watch
	for _, spec := range specs {
		if spec.OnChange != "" {
			watches = append(watches, wire.Watch{Path: spec.Path, Command: spec.OnChange})
		}
	}
	return watches
}
