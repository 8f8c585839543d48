//go:build linux

package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
)

// Where the agent looks unless it is told otherwise.
const (
	SystemStateDir        = "/var/lib/heat-agent"
	DefaultInstanceIDFile = "/var/lib/cloud/data/instance-id"
)

var (
	bootMetadataPaths = []string{"/var/lib/heat-cfntools/cfn-init-data", "/var/lib/cloud/data/cfn-init-data"}
	configPaths       = slices.Concat([]string{"/etc/heat-agent/config.json"}, bootMetadataPaths, []string{"/etc/os-collect-config.conf"})
)

// Options are the agent's command line.
type Options struct {
	// ConfigPath is empty to search the usual places.
	ConfigPath     string
	StateDir       string
	InstanceIDFile string
	// Root is the directory under which the agent looks for its configuration and for the stock agent's files.
	Root string
	// SecretDir is a directory in memory for runs that have secrets. Empty lets the agent find one.
	SecretDir string
	// RebootCommand is a shell command. Empty refuses reboots.
	RebootCommand string
	// BootIDFile has other content after each boot.
	BootIDFile string
	// Once stops the agent when nothing is left to run.
	Once    bool
	Version string
	Log     *slog.Logger
	Parts
}

// Parts are what the loop works with, and does not know the inside of.
type Parts struct {
	Hooks hook.Table
}

// DefaultStateDir returns the system's directory for root, and the XDG one for other users.
func DefaultStateDir() (string, error) {
	if os.Geteuid() == 0 {
		return SystemStateDir, nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "heat-agent"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("this user has no home directory; pass --state-dir")
	}
	return filepath.Join(home, ".local/state/heat-agent"), nil
}

// resolve finds the configuration, and makes absolute the paths that hooks will use from other directories.
func (o *Options) resolve() (err error) {
	if o.StateDir, err = filepath.Abs(o.StateDir); err != nil {
		return err
	}
	if o.SecretDir != "" {
		if o.SecretDir, err = filepath.Abs(o.SecretDir); err != nil {
			return err
		}
	}
	if o.ConfigPath != "" {
		return nil
	}
	for _, path := range configPaths {
		if info, err := os.Stat(filepath.Join(o.Root, path)); err == nil && info.Size() > 0 {
			o.ConfigPath = filepath.Join(o.Root, path)
			return nil
		}
	}
	return fmt.Errorf("found no configuration in %s; pass --config", strings.Join(configPaths, ", "))
}

// protectBootMetadata keeps other users from the credential in those files, which cloud-init leaves readable.
func (o *Options) protectBootMetadata() {
	for _, path := range bootMetadataPaths {
		_ = os.Chmod(filepath.Join(o.Root, path), 0o600) // it may be missing, or not this user's
	}
}

// backupPath is beside the configuration, unless that is a pipe or the like.
func (o *Options) backupPath() string {
	if info, err := os.Stat(o.ConfigPath); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(o.ConfigPath, "/dev/") {
		return ""
	}
	return o.ConfigPath + ".journal"
}
