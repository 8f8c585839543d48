package puppet

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// outputType is an empty defined type whose resources carry variables into the catalog.
const outputType = "heat_agent_output"

// exportTemplate copies variables into the catalog as late as it can. Puppet evaluates defined types after classes and
// nodes, one level of nesting at a time, so ten levels leave time for other defined types to declare their classes.
const exportTemplate = `define heat_agent_output($value = undef) { }
define heat_agent_outputs($layer) {
  if $layer < 10 {
    heat_agent_outputs { "after ${layer}": layer => $layer + 1 }
  } else {
%s  }
}
heat_agent_outputs { 'first': layer => 0 }
`

func exportCode(exports []hookspec.PuppetExport) string {
	var reads strings.Builder
	for _, export := range exports {
		if export.Variable != "" {
			fmt.Fprintf(&reads, "    if defined('$::%[1]s') { %[2]s { %[3]s: value => $::%[1]s } }\n", export.Variable, outputType, stringLiteral(export.Output))
		}
	}
	if reads.Len() == 0 {
		return ""
	}
	return fmt.Sprintf(exportTemplate, &reads)
}

func (p *run) readsCatalog() bool {
	return slices.ContainsFunc(p.config.Exports, func(export hookspec.PuppetExport) bool { return export.File == "" })
}

type catalogResource struct {
	Type, Title string
	Exported    bool
	Parameters  json.RawMessage
}

// exportValue is an output's text, or why there is none.
type exportValue struct {
	text string
	err  error
}

// readCatalogExports adds the variables and exported resources that the manifest's catalog has.
// Puppet caches a catalog before it drops the exported resources from it, so they need no PuppetDB.
func (p *run) readCatalogExports(m manifest, exported map[string]exportValue) error {
	if !p.readsCatalog() {
		return nil
	}
	resources, err := readCatalog(filepath.Join(p.WorkDir, m.dir, "catalog"))
	for _, wanted := range p.config.Exports {
		switch matches := exportedBy(resources, wanted); len(matches) {
		case 0:
		case 1:
			exported[wanted.Output] = exportValue{text: matches[0].text()}
		default:
			exported[wanted.Output] = exportValue{err: fmt.Errorf("%d exported resources match, such as %s and %s; narrow the title", len(matches), matches[0], matches[1])}
		}
	}
	return err
}

func (r catalogResource) String() string { return r.Type + "[" + r.Title + "]" }

// text is the variable that the resource carries, or else its parameters.
func (r catalogResource) text() string {
	decoded, _ := jsonvalue.Decode(r.Parameters) // the catalog was valid JSON
	parameters, _ := plainData(decoded).(map[string]any)
	switch {
	case strings.EqualFold(r.Type, outputType):
		return textOf(parameters["value"])
	case parameters == nil:
		return "{}"
	}
	return textOf(parameters)
}

// readCatalog keeps only what can be exported, as a catalog holds the content of every file.
func readCatalog(dir string) ([]catalogResource, error) {
	entries, _ := os.ReadDir(dir)
	if len(entries) != 1 {
		return nil, errors.New("none was saved")
	}
	file, err := os.Open(filepath.Join(dir, entries[0].Name()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var catalog struct{ Resources []catalogResource }
	if err := json.NewDecoder(file).Decode(&catalog); err != nil {
		return nil, errors.New("it is not the JSON of a catalog")
	}
	return slices.DeleteFunc(catalog.Resources, func(r catalogResource) bool {
		return !r.Exported && !strings.EqualFold(r.Type, outputType)
	}), nil
}

func exportedBy(resources []catalogResource, export hookspec.PuppetExport) (matches []catalogResource) {
	pattern := regexp.MustCompile(export.Title) // hookspec has checked it
	for _, resource := range resources {
		switch {
		case export.Variable != "" && strings.EqualFold(resource.Type, outputType) && resource.Title == export.Output:
			return []catalogResource{resource}
		case !strings.EqualFold(resource.Type, export.Resource):
		case resource.Title == export.Title:
			return []catalogResource{resource}
		case pattern.MatchString(resource.Title):
			matches = append(matches, resource)
		}
	}
	return matches
}

// plainData unwraps what Puppet wraps for JSON: Sensitive values, timestamps, regular expressions and the like.
func plainData(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = plainData(item)
		}
	case map[string]any:
		if inner, wrapped := value["__pvalue"]; wrapped && value["__ptype"] != nil {
			return unwrap(value["__ptype"], plainData(inner))
		}
		for key, item := range value {
			value[key] = plainData(item)
		}
	}
	return value
}

func unwrap(kind, inner any) any {
	switch inner := inner.(type) {
	case string:
		// Ruby tags much ordinary text as bytes, such as the host's name, and Puppet then writes it in base64.
		if text, err := base64.StdEncoding.DecodeString(inner); kind == "Binary" && err == nil && utf8.Valid(text) {
			return string(text)
		}
	case []any:
		if kind == "Hash" && len(inner)%2 == 0 { // one with keys that are not text
			object := map[string]any{}
			for pair := range slices.Chunk(inner, 2) {
				object[textOf(pair[0])] = pair[1]
			}
			return object
		}
	}
	return inner
}

func textOf(value any) string {
	return wire.Text(wire.Encode(value))
}

// withExports adds each export to the outputs, or fails the run for the lack of it.
func (p *run) withExports(exit hook.Exit, exported map[string]exportValue) hook.Exit {
	for _, wanted := range p.config.Exports {
		got, found := exported[wanted.Output]
		switch {
		case found:
		case wanted.File != "":
			got.text, got.err = exit.ReadOutput(wanted.File)
		case wanted.Variable != "":
			got.err = fmt.Errorf("no manifest sets $%s", wanted.Variable)
		default:
			got.err = fmt.Errorf("no manifest exports (with @@) a %s whose title matches %q", wanted.Resource, wanted.Title)
		}
		if got.err != nil {
			exit = exit.Failing(fmt.Sprintf("output %q: %v", wanted.Output, got.err))
		} else {
			exit.SetOutput(wanted.Output, got.text)
		}
	}
	return exit
}
