//go:build linux

package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

// Where the agent looks unless it is told otherwise.
const (
	SystemStateDir        = "/var/lib/heat-agent"
	DefaultConfigPath     = "/etc/heat-agent/config.json"
	DefaultInstanceIDFile = "/var/lib/cloud/data/instance-id"
	// DefaultBootIDFile is where Linux names the current boot.
	DefaultBootIDFile = "/proc/sys/kernel/random/boot_id"
)

// DefaultScanInterval is how often the agent looks at the installed files unless it is told otherwise.
const DefaultScanInterval = 10 * time.Second

// Options are the agent's command line.
type Options struct {
	// ConfigPath is empty to search ConfigPaths.
	ConfigPath     string
	StateDir       string
	InstanceIDFile string
	// Root is the directory under which the agent looks for its configuration and for what an earlier agent has left.
	Root string
	// SecretDir is a directory in memory for runs that have secrets. Empty lets the agent find one.
	SecretDir string
	// RebootCommand is a shell command. Empty refuses reboots.
	RebootCommand string
	// BootIDFile has other content after each boot.
	BootIDFile string
	// ScanInterval is the time between looks at the installed files.
	ScanInterval time.Duration
	// StatusOnly takes no run, for the time that cloud-init still works.
	StatusOnly bool
	// Once stops the agent when nothing is left to run.
	Once    bool
	Version string
	Log     *slog.Logger
	Parts
}

// Parts are how the agent gets runs, runs them and reports them.
type Parts struct {
	// ConfigPaths lists the places where a configuration file may be, the preferred first.
	ConfigPaths []string
	OpenSource  source.Opener
	Reporter    report.Reporter
	Hooks       hook.Table
}

// DefaultStateDir returns the system's directory for root, and the XDG one for other users.
func DefaultStateDir() (string, error) {
	if os.Geteuid() == 0 {
		return SystemStateDir, nil
	}
	dir := os.Getenv("XDG_STATE_HOME")
	if filepath.IsAbs(dir) {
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
	o.StateDir, err = filepath.Abs(o.StateDir)
	if err != nil {
		return err
	}
	if o.SecretDir != "" {
		o.SecretDir, err = filepath.Abs(o.SecretDir)
		if err != nil {
			return err
		}
	}
	if o.ConfigPath != "" {
		return nil
	}
	for _, path := range o.ConfigPaths {
		info, err := os.Stat(filepath.Join(o.Root, path))
		if err == nil && info.Size() > 0 {
			o.ConfigPath = filepath.Join(o.Root, path)
			return nil
		}
	}
	return fmt.Errorf("found no configuration in %s; pass --config", strings.Join(o.ConfigPaths, ", "))
}

// backupPath returns where the journal keeps its backup: beside the configuration file, or nowhere if that is a pipe or a device.
func (o *Options) backupPath() string {
	info, err := os.Stat(o.ConfigPath)
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(o.ConfigPath, "/dev/") {
		return ""
	}
	return o.ConfigPath + ".journal"
}

// openSource resolves the options, and reads the configuration file.
func (o *Options) openSource() (source.Source, *web.Client, error) {
	if err := o.resolve(); err != nil {
		return nil, nil, err
	}
	return o.OpenSource(source.Options{ConfigPath: o.ConfigPath, StateDir: o.StateDir, Root: o.Root, UserAgent: "heat-agent/" + o.Version, Log: o.Log})
}
