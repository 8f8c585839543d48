package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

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

var factInEnvironment = regexp.MustCompile(`^\w+$`)

func (p *puppetRun) prepareFacts() error {
	if p.config.Debug {
		p.env["FACTER_ec2_userdata"] = "" // debug prints every fact, and user data holds the node's signed URLs
	}
	loaded := map[string]any{}
	values := p.inputValues()
	for _, input := range p.inputs() {
		value, passed := values[input.Name]
		if !passed || !p.config.Facter {
			continue
		}
		if isText(input, value) {
			if factInEnvironment.MatchString(input.Name) && p.env.setInput("FACTER_", input) == nil {
				continue
			}
			value = wire.Text(input.Value)
		}
		loaded[input.Name] = value
	}
	p.env["FACTER_"+outputsVariable] = p.outputsPath()
	if p.config.Hiera {
		p.env["FACTER_deploy_config_name"] = p.Config.Name
	}
	if len(loaded) == 0 {
		return nil
	}
	if _, err := p.writeJSON("facts/facts.json", loaded); err != nil {
		return err
	}
	loader, err := p.write("facts/heat_inputs.rb", []byte(factLoader))
	p.env["FACTERLIB"] = strings.TrimSuffix(filepath.Dir(loader)+":"+p.env["FACTERLIB"], ":")
	return err
}

// isText reports whether a fact is text, as all of the stock hook's are. Lists, objects and typed inputs keep their shape.
func isText(input wire.Input, value any) bool {
	switch value.(type) {
	case nil, string:
		return true
	case []any, map[string]any:
		return false
	}
	return input.Type == wire.TypeString || input.Type == ""
}

// prepareHiera puts the inputs at the top of the node's hierarchy, and returns what to do after the run.
func (p *puppetRun) prepareHiera(configPath string) (tidy func() error, err error) {
	tidy = func() error { return nil }
	if !p.config.Hiera {
		return tidy, nil
	}
	config, err := os.ReadFile(configPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if bytes.Contains(config, []byte("heat_config_")) {
		return p.writeStockHiera()
	}
	values := p.inputValues()
	for name, value := range values {
		values[name] = uninterpolated(value)
	}
	data, err := p.writeJSON("hiera/inputs.json", values)
	if err != nil {
		return nil, err
	}
	merged, err := withTopLevel(config, filepath.Dir(configPath), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configPath, err)
	}
	path, err := p.write("hiera/hiera.yaml", merged)
	p.settings = append(p.settings, "--hiera_config="+path)
	return tidy, err
}

var hieraEscaper = strings.NewReplacer("%{", "%{literal('%')}{")

// uninterpolated keeps hiera from evaluating %{...} in decoded JSON. Unlike Ansible, it evaluates keys too.
func uninterpolated(value any) any {
	return mapKeysAndTexts(value, hieraEscaper.Replace, func(text string) any { return hieraEscaper.Replace(text) })
}

// withTopLevel returns a hiera configuration from the directory dir with one more level, for use from any directory.
func withTopLevel(text []byte, dir, data string) ([]byte, error) {
	var config map[string]any
	if err := yaml.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	if len(config) == 0 {
		config = map[string]any{"version": 5, "hierarchy": []any{}}
	}
	if config["version"] != 5 {
		return nil, errors.New(`it is not of version 5, and has no level "heat_config_%{::deploy_config_name}"; change either`)
	}
	defaults, _ := config["defaults"].(map[string]any)
	if defaults == nil {
		defaults = map[string]any{"data_hash": "yaml_data"}
	}
	defaults["datadir"] = cmp.Or(defaults["datadir"], any("data"))
	levels, listed := config["hierarchy"].([]any)
	if !listed {
		levels = []any{map[string]any{"name": "Common", "path": "common.yaml"}} // hiera's default
	}
	for _, level := range append([]any{defaults}, levels...) {
		level, _ := level.(map[string]any)
		if datadir, given := level["datadir"].(string); given && !filepath.IsAbs(datadir) && !strings.HasPrefix(datadir, "%{") {
			level["datadir"] = filepath.Join(dir, datadir)
		}
	}
	top := map[string]any{"name": "Heat inputs", "data_hash": "json_data", "datadir": filepath.Dir(data), "path": filepath.Base(data)}
	config["defaults"], config["hierarchy"] = defaults, append([]any{top}, levels...)
	return yaml.Marshal(config)
}

// writeStockHiera serves a node whose hierarchy names the stock hook's file. That file lasts, so while a run has
// secrets it is a link into WorkDir.
func (p *puppetRun) writeStockHiera() (tidy func() error, err error) {
	if strings.ContainsAny(p.Config.Name, "/\x00") {
		return nil, errors.New("the deployment's name has a /, so it cannot name a file")
	}
	dir := cmp.Or(p.env["HEAT_PUPPET_HIERA_DATADIR"], "/etc/puppet/hieradata")
	path := filepath.Join(dir, "heat_config_"+p.Config.Name+".json")
	all := p.inputValues()
	lasting := maps.Clone(all)
	maps.DeleteFunc(lasting, func(name string, _ any) bool { return slices.Contains(p.Secrets, name) })
	makeRoom := func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return os.MkdirAll(dir, 0o700)
	}
	writeLasting := func() error {
		if err := makeRoom(); err != nil {
			return err
		}
		return writeJSONFile(path, lasting, 0o600)
	}
	if len(lasting) == len(all) {
		return func() error { return nil }, writeLasting()
	}
	for name := range all {
		if slices.Contains(p.Secrets, name) {
			all[name] = uninterpolated(all[name])
		}
	}
	data, err := p.writeJSON("hiera/inputs.json", all)
	if err := errors.Join(err, makeRoom()); err != nil {
		return nil, err
	}
	return writeLasting, os.Symlink(data, path)
}
