package hookspec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// CheckNotEmpty refuses a script, playbook or manifest that is blank, in a config with no files. It would succeed and do
// nothing, and mostly comes from a variable or a file that was left empty by mistake. Only the plan calls it, since a
// stored config must still run, for DELETE at least.
func CheckNotEmpty(config wire.Config, hasFiles bool) error {
	if hasFiles {
		return nil
	}
	lenient := &reading{planning: true} // Check reports the config's other faults
	body := lenient.root("config", config.Config)
	options := lenient.options(config)
	if config.Group != wire.GroupComponent {
		return checkCode(config.Group, body, options)
	}
	for _, entry := range readComponent(body) {
		if err := checkCode(entry.tool, entry.config, options); err != nil {
			return fmt.Errorf("%s: %w", entry.config.path, err)
		}
	}
	return nil
}

// CheckScriptNotEmpty is CheckNotEmpty for an inline script.
func CheckScriptNotEmpty(script string, hasFiles bool) error {
	return CheckNotEmpty(wire.Config{Group: wire.GroupScript, Config: wire.Quote(script)}, hasFiles)
}

func checkCode(group string, body, options field) error {
	const problem = "is empty and there are no files, so a run would succeed and do nothing"
	switch {
	case group == wire.GroupScript && isBlank(body.value):
		return errors.New("the script " + problem + `; if that is meant, write "true"`)
	case group == wire.GroupAnsible && isBlank(body.value):
		return errors.New("the playbook " + problem)
	case group == wire.GroupPuppet && puppetDoesNothing(body, options):
		return errors.New("the manifest " + problem)
	}
	return nil
}

func puppetDoesNothing(body, options field) bool {
	if !options.get("modules").falsy() || !options.get("exports").falsy() {
		return false
	}
	_, isObject := body.value.(map[string]any)
	if isObject && !body.fromInput() {
		return isBlank(body.get("manifests").value) && isBlank(body.get("components").value)
	}
	return isBlank(body.value)
}

// isBlank reports whether a value is absent, is only blank space, or is a list of such values.
func isBlank(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(withoutShebang(charset.Clean(value))) == ""
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isBlank(item) })
	}
	return false
}
