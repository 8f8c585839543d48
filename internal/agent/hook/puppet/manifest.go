package puppet

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// manifest is the code of one puppet apply. Puppet reads the files in the order of their names, and errors name them.
type manifest struct {
	// dir is this apply's directory in WorkDir.
	dir   string
	files map[string]string
	// position says which of several manifests this is.
	position string
}

func (p *run) manifests(mainManifest string) ([]manifest, error) {
	manifests := p.givenManifests()
	if p.appliesMainManifest() {
		files, err := readMainManifest(mainManifest)
		if err != nil {
			return nil, err
		}
		manifests = []manifest{{dir: "main", files: files}}
	}
	code := exportCode(p.config.Exports)
	if code != "" {
		for _, m := range manifests {
			m.files["outputs.pp"] = code
		}
	}
	return manifests, nil
}

func (p *run) givenManifests() []manifest {
	var manifests []manifest
	if len(p.config.Components) > 0 {
		manifests = append(manifests, manifest{dir: "components", files: componentFiles(p.config.Components)})
	}
	for i, text := range p.config.Manifests {
		m := manifest{dir: fmt.Sprint("apply-", i+1), files: map[string]string{"manifest.pp": text}}
		if count := len(p.config.Manifests); count > 1 {
			m.files = map[string]string{fmt.Sprintf("manifest-%d.pp", i+1): text}
			m.position = fmt.Sprintf(" in manifest %d of %d", i+1, count)
		}
		manifests = append(manifests, m)
	}
	return manifests
}

func componentFiles(components []hookspec.PuppetComponent) map[string]string {
	files := map[string]string{}
	for i, component := range components {
		files[fmt.Sprintf("component-%0*d.pp", len(strconv.Itoa(len(components))), i+1)] = componentCode(component, i+1)
	}
	return files
}

// componentCode declares a component in a stage that follows that of the one before.
func componentCode(component hookspec.PuppetComponent, number int) string {
	var code strings.Builder
	stage := fmt.Sprint("heat_component_", number)
	fmt.Fprintf(&code, "stage { '%s': }\n", stage)
	if number > 1 {
		fmt.Fprintf(&code, "Stage['heat_component_%d'] -> Stage['%s']\n", number-1, stage)
	}
	attributes := literal(component.Attributes, func(variable hookspec.PuppetVariable) {
		// Before Puppet 8, an unknown variable is silently undef.
		fmt.Fprintf(&code, "unless defined('$::%[1]s') { fail('__ref names $%[1]s, which no earlier component sets') }\n", variable)
	})
	if len(component.Titles) == 0 {
		fmt.Fprintf(&code, "class { '%s': stage => '%s', * => %s }\n", component.Name, stage, attributes)
		return code.String()
	}
	titles := make([]string, len(component.Titles))
	for i, title := range component.Titles {
		titles[i] = stringLiteral(title)
	}
	// Only a class can have a stage.
	fmt.Fprintf(&code, "class %s { Resource['%s'] { [%s]: * => %s } }\n", stage, component.Name, strings.Join(titles, ", "), attributes)
	fmt.Fprintf(&code, "class { '%[1]s': stage => '%[1]s' }\n", stage)
	return code.String()
}

// literal spells decoded JSON in Puppet's language, and calls uses for each variable in it.
func literal(value any, uses func(hookspec.PuppetVariable)) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return stringLiteral(value)
	case bool:
		return strconv.FormatBool(value)
	case json.Number:
		return strings.ReplaceAll(value.String(), "+", "") // Puppet's exponents have no plus sign
	case hookspec.PuppetVariable:
		uses(value)
		return "$::" + string(value)
	case []any:
		for _, item := range value {
			parts = append(parts, literal(item, uses))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, stringLiteral(key)+" => "+literal(value[key], uses))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "undef"
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func stringLiteral(text string) string {
	return "'" + quoteEscaper.Replace(text) + "'"
}
