package hook

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed ansible_plugin.py
var ansiblePlugin []byte

const (
	// pluginVariable has the plugin's settings, as JSON.
	pluginVariable = "HEAT_AGENT_ANSIBLE"
	// refusalPrefix starts the line in which the plugin says why it has ended a run.
	refusalPrefix = "heat-agent refuses: "
)

// pluginSettings tell the plugin what to check.
type pluginSettings struct {
	// Limit keeps the run to localhost and the first of Hosts that the inventory has. If it has none, the failure is NoHost.
	Limit  bool     `json:"limit"`
	Hosts  []string `json:"hosts"`
	NoHost string   `json:"no_host"`
	// NoMatch is the failure of a run in which no play has matched. With EveryPlay, one play that does not is enough.
	NoMatch   string `json:"no_match"`
	EveryPlay bool   `json:"every_play"`
	// KeepDir has local tasks start in Ansible's own working directory, and not in the playbook's.
	KeepDir bool `json:"keep_dir"`
	// RemoteTmp is where Ansible keeps its copy of each task, which may hold a secret.
	RemoteTmp string `json:"remote_tmp"`
	// CheckedPath is a file that the plugin makes, to show that Ansible has loaded it.
	CheckedPath string `json:"checked_path"`
}

// writePlaybook returns the path to give to Ansible, which looks beside it for roles, files, templates and plugins.
// With files that is a link among them: the playbook may hold a secret, and only WorkDir is sure to be in memory.
func (j Job) writePlaybook(playbook []byte) (string, error) {
	path, err := j.WriteFile("playbook.yaml", playbook)
	if err != nil {
		return "", err
	}
	if j.FilesDir != "" {
		link := filepath.Join(j.FilesDir, ".heat-agent-playbook.yaml")
		if err := os.Symlink(path, link); err != nil {
			return "", fmt.Errorf("putting the playbook among the files: %w", err)
		}
		path = link
	}
	return path, writePlugin(filepath.Dir(path))
}

// writePlugin follows no shipped link out of the directory.
func writePlugin(playbookDir string) error {
	dir, err := os.OpenRoot(playbookDir)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	if err := dir.MkdirAll("callback_plugins", 0o700); err != nil {
		return fmt.Errorf("putting the agent's plugin beside the playbook: %w", err)
	}
	return dir.WriteFile("callback_plugins/heat_agent.py", ansiblePlugin, 0o600)
}
