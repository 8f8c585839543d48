// Package hook runs a config with the tool that its group names.
package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Job is one run of one config.
type Job struct {
	// Config holds every input's value, secrets included.
	Config wire.Config
	// Secrets names the inputs whose values must not be written to disk.
	Secrets []string
	// Mask hides the run's secrets. The caller applies it to the streams and to Exit.Reason.
	// A hook needs it only for text that it cuts short, as half of a secret would match no mask.
	Mask redact.Mask
	// Variables are laid over the agent's own environment. With run_as they replace it.
	Variables map[string]string
	// WorkDir is an empty private directory that the caller removes after the run. With run_as, it and FilesDir become
	// that user's, who must be able to pass through their parents but not to write there.
	WorkDir string
	// FilesDir has the run's files with relative paths, if its config has files. The caller removes it after the run.
	FilesDir string
	// CacheDir is a private directory that lasts from run to run.
	CacheDir string
	// Stdout and Stderr take the run's output as it appears, and nothing after the run has ended.
	Stdout, Stderr io.Writer
	// Started, if set, is told of each process group that the run starts.
	Started func(processGroup int)

	// user and dir are as whom and where commands start, if not as the agent's own user and in /.
	user *runAs
	dir  string
}

// SecretIn names a secret input that the value gives away, if there is one.
func (j Job) SecretIn(value json.RawMessage) (name string, found bool) {
	for _, input := range j.Inputs() {
		if slices.Contains(j.Secrets, input.Name) && redact.NewFinder(input.Value).FoundIn(value) {
			return input.Name, true
		}
	}
	return "", false
}

// note tells the user something between the lines that the job's tools print.
func (j Job) note(format string, args ...any) {
	_, _ = fmt.Fprintf(j.Stderr, "heat-agent: "+format+"\n", args...)
}

// WriteFile makes a private file in WorkDir and returns its path.
func (j Job) WriteFile(name string, content []byte) (string, error) {
	path := filepath.Join(j.WorkDir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o600)
}

// WriteJSON is WriteFile for a value as JSON.
func (j Job) WriteJSON(name string, value any) (string, error) {
	content, err := wire.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("writing %s: %w", name, err)
	}
	return j.WriteFile(name, content)
}
