package hookspec

import (
	"encoding/json"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// addedShebang is the #! line that a script without one is given. Its two spaces tell it from a line that a user wrote.
const addedShebang = "#!/bin/sh  -e\n"

// ParseScript returns the text of a script config as the user wrote it, so that errors name the right lines.
func ParseScript(config wire.Config) (string, error) {
	r := &reading{}
	script := readScript(r.root("config", config.Config))
	return withoutShebang(script), r.err()
}

func readScript(body field) string {
	script := body.text()
	firstLine, _, _ := strings.Cut(withoutShebang(script), "\n")
	switch {
	case charset.HasBOM(firstLine):
		body.refuse("starts with a byte order mark, which hides the script's #! line; save it as UTF-8 without one")
	case strings.HasSuffix(firstLine, "\r"):
		body.refuse(`has Windows line ends, which a shell takes as part of each command; save it with LF, or use replace(file("..."), "\r\n", "\n")`)
	}
	return script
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
	body, _ := jsonvalue.Decode(config.Config) // what is not JSON has no script
	if script, isText := body.(string); isText && config.Group == wire.GroupScript {
		return wire.Quote(change(script))
	}
	component, _ := body.(map[string]any)
	entries, isList := component["configs"].([]any)
	if !isList || config.Group != wire.GroupComponent {
		return config.Config
	}
	for _, entry := range entries {
		entry, _ := entry.(map[string]any)
		if script, isText := entry["config"].(string); isText && entry["tool"] == wire.GroupScript {
			entry["config"] = change(script)
		}
	}
	changed, _ := wire.Marshal(body) // it came from JSON
	return changed
}
