// Package hook runs a config with the tool that its group names.
package hook

import (
	"encoding/json"
	"io"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/mask"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Job is one run of one config.
type Job struct {
	// Config holds every input's value, secrets included.
	Config wire.Config
	// Secrets names the inputs whose values must not be written to disk.
	Secrets []string
	// Mask hides the run's secrets. The caller applies it to the output and the Exit; a hook needs it only before it cuts text.
	Mask mask.Mask
	// WorkDir is an empty private directory that the caller removes after the run.
	WorkDir string
	// CacheDir is a private directory that lasts from run to run.
	CacheDir string
	// Stdout and Stderr take the run's output as it appears, and nothing after the run has ended.
	Stdout, Stderr io.Writer
	// Started, if set, is told of each process group that the run starts.
	Started func(processGroup int)
}

// Exit is how a job ended.
type Exit struct {
	// Code is 0 for success.
	Code    int
	Outputs map[string]json.RawMessage
	// Reason explains a failure where the code does not.
	Reason string
}
