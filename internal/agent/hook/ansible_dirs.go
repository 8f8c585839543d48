package hook

import (
	"fmt"
	"os"
	"path/filepath"
)

// keepDirPlugin stops Ansible from running each local task in the playbook's directory, for which it has no setting.
// Ansible loads a callback plugin that lies beside the playbook before it runs any task.
const keepDirPlugin = `from ansible.plugins.callback import CallbackBase
from ansible.plugins.connection.local import Connection

Connection.cwd = property(lambda self: None, lambda self, value: None)


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "heat_agent_working_dir"
`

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
	if j.dir == "" {
		return path, nil
	}
	plugins := filepath.Join(filepath.Dir(path), "callback_plugins")
	if err := os.MkdirAll(plugins, 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(filepath.Join(plugins, "heat_agent_working_dir.py"), []byte(keepDirPlugin), 0o600)
}
