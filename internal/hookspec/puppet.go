package hookspec

import (
	"encoding/json"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Puppet is a config of group "puppet". It has manifests or components, never both.
type Puppet struct {
	Manifests  []string
	Components []PuppetComponent
	Modules    []PuppetModule
	Exports    []PuppetExport
	// Version is a whole version or its first parts, or empty for any.
	Version string

	Facter, Hiera, Debug, Verbose bool
	ModulePath, Tags              string
}

// PuppetComponent declares a class, or resources of one type.
type PuppetComponent struct {
	Name string
	// Titles is empty for a class.
	Titles []string
	// Attributes holds decoded JSON, and a PuppetVariable for each reference.
	Attributes map[string]any
}

// PuppetVariable is the checked name of a variable, with no leading $ or ::.
type PuppetVariable string

// PuppetModule is a module in a git repository. SHA beats Branch, which beats the repository's default branch.
type PuppetModule struct {
	Name, Source, Branch, SHA string
}

// PuppetExport takes an output from one of a variable, a file and an exported resource.
type PuppetExport struct {
	Output   string
	Variable PuppetVariable
	File     string
	Resource string
	// Title is the resource's title, or else a regular expression that matches it.
	Title string
}

// puppetReference is the only key of an attribute's value that stands for a variable.
const puppetReference = "__ref"

const puppetWord = `[a-z][a-zA-Z0-9_]*`

var (
	puppetName      = regexp.MustCompile(`^(?i)(::)?(` + puppetWord + `::)*` + puppetWord + `$`)
	puppetVariable  = regexp.MustCompile(`^\$?(::)?(` + puppetWord + `::)*[a-z_][a-zA-Z0-9_]*$`)
	puppetAttribute = regexp.MustCompile(`^[a-z_][a-zA-Z0-9_-]*$`)
	puppetModule    = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	puppetVersion   = regexp.MustCompile(`^\d+(\.\d+){0,2}$`)
	gitSource       = regexp.MustCompile(`^[^-\s\x00][^\x00-\x1f]*$`)
	gitBranch       = regexp.MustCompile(`^[^-+\x00-\x20~^:?*\[\\][^\x00-\x20~^:?*\[\\]*$`)
	gitCommit       = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)
	absolutePath    = regexp.MustCompile(`^/[^\x00]+$`)
)

// ParsePuppet reads a config whose get_input references are resolved.
func ParsePuppet(config wire.Config) (Puppet, error) {
	r := &reading{}
	puppet := readPuppet(r.root("config", config.Config), r.options(config), config.Outputs)
	return puppet, r.err()
}

func readPuppet(body, options field, outputs []wire.Output) Puppet {
	puppet := Puppet{
		Modules: readModules(options.get("modules")),
		Exports: readExports(options.get("exports"), outputs),
		Version: readVersion(options.get("puppet_version")),
		Facter:  options.get("enable_facter").flag(true), Hiera: options.get("enable_hiera").flag(false),
		Debug: options.get("enable_debug").flag(false), Verbose: options.get("enable_verbose").flag(false),
		ModulePath: options.get("modulepath").joined(":"), Tags: options.get("tags").joined(","),
	}
	switch body.value.(type) {
	case nil, string:
		puppet.Manifests = []string{charset.Clean(body.text())}
	case map[string]any:
		if !body.isObjectOf("manifests", "components") {
			break
		}
		switch body.oneOf("manifests", "components") {
		case "manifests":
			for _, manifest := range body.get("manifests").items() {
				puppet.Manifests = append(puppet.Manifests, charset.Clean(manifest.required().text()))
			}
		case "components":
			puppet.Components = readComponents(body.get("components"))
		}
	default:
		body.mustBe("a manifest, or an object with manifests or components")
	}
	return puppet
}

func readComponents(list field) []PuppetComponent {
	var components []PuppetComponent
	classes := map[string]string{}
	for _, item := range list.items() {
		if !item.required().isObjectOf("type", "name", "title", "attributes") {
			continue
		}
		kind, name, title := item.get("type").required(), item.get("name").required(), item.get("title")
		component := PuppetComponent{Name: readName(name), Attributes: readAttributes(item.get("attributes"))}
		switch text := kind.text(); {
		case text == "class":
			if title.given() {
				title.refuse(`is only for type "definition"; a class has none`)
			}
			if stage := item.get("attributes").get("stage"); stage.given() {
				stage.refuse("cannot be set, as each component has a stage of its own")
			}
			if earlier := classes[component.Name]; earlier != "" && component.Name != "" {
				name.refuse("repeats %s, and Puppet declares a class only once", earlier)
			}
			classes[component.Name] = name.path
		case text == "definition":
			for _, one := range title.required().oneOrMore() {
				component.Titles = append(component.Titles, one.required().matching(notEmpty, "text that is not empty"))
			}
			if title.known() && len(component.Titles) == 0 {
				title.refuse("needs at least one title")
			}
		case kind.known():
			kind.refuse("is not a type of component; %s", suggest.Hint(text, []string{"class", "definition"}))
		}
		components = append(components, component)
	}
	return components
}

func readName(f field) string {
	return strings.ToLower(strings.TrimPrefix(f.matching(puppetName, `a Puppet name, such as "nginx::site"`), "::"))
}

func readVariable(f field) PuppetVariable {
	return PuppetVariable(strings.TrimLeft(f.matching(puppetVariable, `the name of a variable, such as "nginx::port"`), "$:"))
}

func readAttributes(f field) map[string]any {
	noteAttributeInput(f)
	attributes := map[string]any{}
	names, _ := f.keys()
	for _, name := range names {
		if !puppetAttribute.MatchString(name) {
			f.refuse("has the key %q, which is not the name of a Puppet parameter", name)
		}
		attributes[name] = readPuppetValue(f.get(name))
	}
	return attributes
}

func noteAttributeInput(f field) {
	if name, isReference := inputNamedBy(f.value); isReference {
		f.reading.attributeInputs = append(f.reading.attributeInputs, name)
	}
}

func readPuppetValue(f field) any {
	noteAttributeInput(f)
	switch value := f.value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range f.items() {
			list[i] = readPuppetValue(item)
		}
		return list
	case map[string]any:
		if _, isReference := value[puppetReference]; isReference {
			f.isObjectOf(puppetReference)
			return readVariable(f.get(puppetReference).required())
		}
		object := map[string]any{}
		for key := range value {
			object[key] = readPuppetValue(f.get(key))
		}
		return object
	}
	return f.value
}

func readModules(list field) []PuppetModule {
	var modules []PuppetModule
	names := map[string]string{}
	for _, item := range list.items() {
		if !item.required().isObjectOf("name", "source", "branch", "sha") {
			continue
		}
		name := item.get("name").required()
		module := PuppetModule{
			Name:   name.matching(puppetModule, `a module's short name: a lower-case letter, then letters, digits and _ ("stdlib", not "puppetlabs-stdlib")`),
			Source: item.get("source").required().matching(gitSource, "the URL or path of a git repository"),
			Branch: item.get("branch").matching(gitBranch, "the name of a branch or tag"),
			SHA:    item.get("sha").matching(gitCommit, "a commit id of 4 to 64 hexadecimal digits; a tag goes in branch"),
		}
		if earlier := names[module.Name]; earlier != "" && module.Name != "" {
			name.refuse("repeats %s", earlier)
		}
		names[module.Name] = name.path
		modules = append(modules, module)
	}
	return modules
}

func readExports(f field, outputs []wire.Output) []PuppetExport {
	var declared []string
	for _, output := range outputs {
		declared = append(declared, output.Name)
	}
	var exports []PuppetExport
	names, _ := f.keys()
	for _, name := range names {
		item := f.get(name)
		switch {
		case !item.given():
			continue
		case len(declared) == 0:
			item.refuse("is not a declared output; add it to outputs")
		case !slices.Contains(declared, name):
			item.refuse("is not a declared output; %s", suggest.Hint(name, declared))
		}
		if !item.isObjectOf("variable", "file", "resource", "title") {
			continue
		}
		if item.oneOf("variable", "file", "resource") != "resource" && item.get("title").given() {
			item.get("title").refuse("goes only with resource")
		}
		exports = append(exports, PuppetExport{
			Output: name, Variable: readVariable(item.get("variable")), File: item.get("file").matching(absolutePath, "an absolute path"),
			Resource: readName(item.get("resource")), Title: readPattern(item.get("title")),
		})
	}
	return exports
}

func readPattern(f field) string {
	pattern := f.text()
	var invalid *syntax.Error
	if _, err := regexp.Compile(pattern); errors.As(err, &invalid) {
		f.refuse("is not a regular expression: %s", invalid.Code)
	}
	return pattern
}

func readVersion(f field) string {
	// A fraction is refused, as the number 7.10 is 7.1.
	if number, isNumber := f.value.(json.Number); isNumber && !strings.Contains(number.String(), ".") {
		f.value = number.String()
	}
	return f.matching(puppetVersion, `a version, such as "7" or "7.23.0"`)
}
