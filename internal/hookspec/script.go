package hookspec

import (
	"encoding/json"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// addedShebang is the #! line that a script without one is given. Its two spaces tell it from a line that a user wrote.
const addedShebang = "#!/bin/sh  -e\n"

// ParseScript returns the text of a script config without an added #! line, so that errors name the right lines.
func ParseScript(config wire.Config) (string, error) {
	r := &reading{}
	script := r.root("config", config.Config).text()
	return charset.Clean(withoutShebang(script)), r.err()
}

// Shebang returns what follows #! on a script's first line, if anything.
// Blank space before it, which an indented heredoc leaves, does not hide it.
func Shebang(script string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(script, " \t\n"), "\n")
	if line, found := strings.CutPrefix(line, "#!"); found {
		return strings.Trim(line, " \t")
	}
	return ""
}

// AddShebangs returns a config's body with a #! line for sh -e on each script that has none, so that every agent
// runs it alike. Heat's own hook cannot start a script without one.
func AddShebangs(config wire.Config) json.RawMessage {
	return mapScripts(config, func(script string) string {
		if Shebang(script) != "" {
			return script
		}
		return addedShebang + script
	})
}

// RemoveShebangs reverses AddShebangs.
func RemoveShebangs(config wire.Config) json.RawMessage { return mapScripts(config, withoutShebang) }

func withoutShebang(script string) string { return strings.TrimPrefix(script, addedShebang) }

func mapScripts(config wire.Config, change func(script string) string) json.RawMessage {
	return mapCode(config, change, wire.GroupScript)
}
