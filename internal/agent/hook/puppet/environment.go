package puppet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// environmentName is the one that a control repository's main branch has by custom.
const environmentName = "production"

// prepareEnvironment makes a control repository the run's environment, so that Puppet reads its module path and its hiera.
func (p *run) prepareEnvironment() error {
	configPath, hasConfig := p.Shipped(hookspec.PuppetEnvironmentFile)
	_, hasHiera := p.Shipped(hookspec.PuppetHieraFile)
	if !hasConfig && !hasHiera {
		return nil
	}
	environments := filepath.Join(p.WorkDir, "environments")
	if err := os.Mkdir(environments, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(p.FilesDir, filepath.Join(environments, environmentName)); err != nil {
		return err
	}
	p.isEnvironment = true
	p.settings = append(p.settings, "--environmentpath="+environments, "--environment="+environmentName)
	if hasConfig {
		return dropConfigVersion(configPath)
	}
	return nil
}

var configVersion = regexp.MustCompile(`(?m)^[ \t]*config_version[ \t]*=.*$`)

// dropConfigVersion takes out a command that only labels the run, and that usually fails for want of .git.
func dropConfigVersion(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil { // it may be a link
		return err
	}
	return os.WriteFile(path, configVersion.ReplaceAll(text, nil), 0o600)
}

// appliesMainManifest reports whether the config leaves it to its control repository to say what is applied.
func (p *run) appliesMainManifest() bool {
	return p.isEnvironment && len(p.config.Components) == 0 && strings.TrimSpace(strings.Join(p.config.Manifests, "")) == ""
}

// readMainManifest returns the files of an environment's main manifest, which is one file or a directory of them.
func readMainManifest(path string) (map[string]string, error) {
	files := map[string]string{}
	top, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || filepath.Ext(name) != ".pp" {
				return err
			}
			text, err := os.ReadFile(name)
			below := strings.TrimPrefix(name, top)
			if below == "" {
				below = entry.Name()
			}
			files[filepath.Join("manifests", below)] = string(text)
			return err
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the control repository's main manifest: %w", err)
	}
	if len(files) == 0 {
		return nil, errors.New("the config is empty, and the control repository has no main manifest such as manifests/site.pp")
	}
	return files, nil
}
