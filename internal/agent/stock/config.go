//go:build linux

// Package stock holds what lets the agent stand in for Heat's Python agents: os-collect-config's configuration and
// collectors, heat-config's signals and its files of finished runs, and the hiera data of its Puppet hook.
// A node's configuration is a subset of Heat's boot metadata, so it is read here too.
package stock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxConfigBytes is generous because Heat's boot metadata may list deployments too.
const maxConfigBytes = 8 << 20

var errInterval = errors.New("polling_interval must be a number of seconds")

var bootMetadataPaths = []string{"/var/lib/heat-cfntools/cfn-init-data", "/var/lib/cloud/data/cfn-init-data"}

// ConfigPaths lists the files that configure a machine for Heat's agents, the preferred first.
var ConfigPaths = append(slices.Clone(bootMetadataPaths), "/etc/os-collect-config.conf")

// ProtectBootMetadata keeps other users from the credential in Heat's boot metadata, which cloud-init leaves readable.
func ProtectBootMetadata(root string) {
	for _, path := range bootMetadataPaths {
		_ = os.Chmod(filepath.Join(root, path), 0o600) // it may be missing, or not this user's
	}
}

// Config is the agent's configuration file, in whichever form it came.
type Config struct {
	Collect   Collect        `json:"os-collect-config"`
	Bootstrap wire.Bootstrap `json:"heat-agent"`
}

// Authorities returns the certificate authorities to trust beside the system's, as PEM.
func (c Config) Authorities() (string, error) {
	if c.Collect.CFN.CAFile == "" {
		return c.Bootstrap.CAPEM, nil
	}
	more, err := source.ReadFile(c.Collect.CFN.CAFile, maxConfigBytes)
	if err != nil {
		return "", fmt.Errorf("reading ca_certificate: %w", err)
	}
	return c.Bootstrap.CAPEM + "\n" + string(more), nil
}

// Collect is os-collect-config's configuration.
type Collect struct {
	// Collectors names the collectors in use. Empty means all that are configured.
	Collectors     []string              `json:"collectors"`
	PollingSeconds Seconds               `json:"polling_interval,omitempty"`
	Request        wire.RequestCollector `json:"request"`
	Heat           report.StackResource  `json:"heat"`
	CFN            CFN                   `json:"cfn"`
	Local          struct {
		Path []string `json:"path"`
	} `json:"local"`
	Zaqar struct {
		QueueID string `json:"queue_id"`
	} `json:"zaqar"`
}

// Seconds is polling_interval: a JSON number, or text that holds one.
type Seconds json.Number

// MarshalJSON writes a number.
func (s Seconds) MarshalJSON() ([]byte, error) { return json.Marshal(json.Number(s)) }

// UnmarshalJSON fails with an error that names the setting and does not quote the value.
func (s *Seconds) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*json.Number)(s)) != nil {
		return errInterval
	}
	return nil
}

// Interval returns polling_interval, or 0 if it is not set.
func (c Collect) Interval() time.Duration {
	seconds, _ := json.Number(c.PollingSeconds).Float64()
	return time.Duration(min(max(seconds, 0), 24*60*60) * float64(time.Second))
}

// loadConfig reads a configuration file: JSON like Heat's boot metadata, or os-collect-config's INI.
func loadConfig(path string) (Config, error) {
	data, err := source.ReadFile(path, maxConfigBytes)
	if err != nil {
		return Config{}, err
	}
	config, err := parseConfig(data)
	if err != nil {
		return Config{}, fmt.Errorf("reading %s: %w", path, err)
	}
	return config, nil
}

func parseConfig(data []byte) (Config, error) {
	var config Config
	data = source.UTF8Text(data)
	switch text := bytes.TrimSpace(data); {
	case len(text) == 0:
		return config, errors.New("the file is empty")
	case bytes.IndexByte(text, 0) >= 0:
		return config, errors.New("the file is not UTF-8 text")
	case bytes.HasPrefix(text, []byte(`"{`)), bytes.HasPrefix(text, []byte("<<EOT")):
		return config, errors.New("the JSON is quoted as Terraform shows text; write the file with `terraform output -raw`")
	case text[0] != '{':
		return parseINI(string(data))
	}
	if err := json.Unmarshal(data, &config); errors.Is(err, errInterval) {
		return config, err
	} else if err != nil {
		return config, source.DescribeJSON(data, err)
	}
	if config.Bootstrap.Format > wire.BootstrapWithTicket {
		return config, fmt.Errorf("the file has format %d, and this agent reads up to %d", config.Bootstrap.Format, wire.BootstrapWithTicket)
	}
	return config, nil
}
