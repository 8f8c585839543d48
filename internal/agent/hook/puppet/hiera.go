package puppet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
)

// HieraLevel is a level that a node's hiera configuration may already have for a run's inputs.
type HieraLevel interface {
	// ListedIn reports whether a hiera configuration has the level.
	ListedIn(config []byte) bool
	// Write fills the level, and returns what to do after the run. escape keeps hiera from evaluating a value.
	Write(job hook.Job, escape func(value any) any) (cleanUp func() error, err error)
}

// prepareHiera puts the inputs at the top of the node's hierarchy, and returns what to do after the run.
func (p *run) prepareHiera(configPath string) (cleanUp func() error, err error) {
	cleanUp = func() error { return nil }
	if !p.config.Hiera {
		return cleanUp, nil
	}
	config, err := os.ReadFile(configPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if p.hieraLevel.ListedIn(config) {
		if p.env["FACTER_"+configNameFact] != p.Config.Name {
			_, _ = fmt.Fprintf(p.Stderr, "heat-agent: warning: the input %s is not a fact, as %s finds the inputs by that fact; rename it\n", configNameFact, configPath)
		}
		p.env["FACTER_"+configNameFact] = p.Config.Name
		return p.hieraLevel.Write(p.Job, uninterpolated)
	}
	values := p.InputValues()
	for name, value := range values {
		values[name] = uninterpolated(value)
	}
	data, err := p.WriteJSON("hiera/inputs.json", values)
	if err != nil {
		return nil, err
	}
	merged, err := withTopLevel(config, filepath.Dir(configPath), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configPath, err)
	}
	path, err := p.WriteFile("hiera/hiera.yaml", merged)
	p.settings = append(p.settings, "--hiera_config="+path)
	return cleanUp, err
}

var hieraEscaper = strings.NewReplacer("%{", "%{literal('%')}{")

// uninterpolated keeps hiera from evaluating %{...} in decoded JSON. Unlike Ansible, it evaluates keys too.
func uninterpolated(value any) any {
	return hook.MapKeysAndTexts(value, hieraEscaper.Replace, func(text string) any { return hieraEscaper.Replace(text) })
}

// withTopLevel returns a hiera configuration with the file data as its first level. Its relative paths are resolved
// against dir, where it came from, so that it works from any directory.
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
	levels, hasHierarchy := config["hierarchy"].([]any)
	if !hasHierarchy {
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
