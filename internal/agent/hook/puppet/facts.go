package puppet

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// factLoader gives Facter the inputs that an environment variable cannot: structured or large ones, and odd names.
const factLoader = `require 'json'
JSON.parse(File.read(File.join(File.dirname(__FILE__), 'facts.json'), encoding: 'UTF-8')).each do |name, value|
  Facter.add(name) do
    has_weight 1_000_000
    setcode { value }
  end
end
`

// configNameFact selects the hiera level of Heat's own hook.
const configNameFact = "deploy_config_name"

var factInEnvironment = regexp.MustCompile(`^\w+$`)

func (p *run) prepareFacts() error {
	if p.config.Debug {
		p.env["FACTER_ec2_userdata"] = "" // debug prints every fact, and user data holds the node's signed URLs
	}
	loaded := map[string]any{}
	values := p.InputValues()
	for _, input := range p.Inputs() {
		value, passed := values[input.Name]
		if !passed || !p.config.Facter {
			continue
		}
		if isText(input, value) {
			if factInEnvironment.MatchString(input.Name) && p.env.SetInput("FACTER_", input) == nil {
				continue
			}
			value = wire.Text(input.Value)
		}
		loaded[input.Name] = value
	}
	p.env["FACTER_"+wire.InputOutputsPath] = p.OutputsPath()
	if p.FilesDir != "" {
		p.env["FACTER_"+wire.InputFilesPath] = p.FilesDir
	}
	if p.config.Hiera && p.env["FACTER_"+configNameFact] == "" && loaded[configNameFact] == nil {
		p.env["FACTER_"+configNameFact] = p.Config.Name
	}
	if len(loaded) == 0 {
		return nil
	}
	if _, err := p.WriteJSON("facts/facts.json", loaded); err != nil {
		return err
	}
	loader, err := p.WriteFile("facts/heat_inputs.rb", []byte(factLoader))
	p.env["FACTERLIB"] = strings.TrimSuffix(filepath.Dir(loader)+":"+p.env["FACTERLIB"], ":")
	return err
}

// isText reports whether a fact is text, as all of those of Heat's own hook are. Lists, objects and typed inputs keep their shape.
func isText(input wire.Input, value any) bool {
	switch value.(type) {
	case nil, string:
		return true
	case []any, map[string]any:
		return false
	}
	return input.Type == wire.TypeString || input.Type == ""
}
