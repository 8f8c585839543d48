//go:build linux

package stock

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// heatPollInterval is for collectors whose every poll is work for Heat's engine.
	heatPollInterval = 10 * time.Second
	transportFile    = "transport.json"
)

// configuredSource fetches with the collectors that the configuration file names, until Heat moves the server to others.
type configuredSource struct {
	*collectorSet
	collect Collect
	options source.Options
	client  *web.Client
	// origin is a digest of the configuration file's credentials.
	origin      string
	environment map[string]string
}

// storedTransport is where Heat has moved the server. It is kept because Heat never refreshes the boot metadata.
type storedTransport struct {
	Format int `json:"format"`
	// Origin ties the move to one configuration file, so that a new file wins over it.
	Origin  string  `json:"origin"`
	Collect Collect `json:"os-collect-config"`
}

// Open is a source.Opener. It adds the configuration's variables to the process, where the HTTP client looks for a proxy.
func Open(options source.Options) (source.Source, *web.Client, error) {
	config, err := loadConfig(options.ConfigPath)
	if err != nil {
		return nil, nil, err
	}
	for name, value := range config.Bootstrap.Environment {
		if _, given := os.LookupEnv(name); !given && os.Setenv(name, value) != nil {
			return nil, nil, fmt.Errorf("reading %s: the variable %q cannot be set", options.ConfigPath, name)
		}
	}
	authorities, err := config.Authorities()
	if err != nil {
		return nil, nil, err
	}
	s := &configuredSource{options: options, environment: config.Bootstrap.Environment}
	s.client, err = web.NewClient(authorities, options.UserAgent)
	if err == nil && config.Bootstrap.Ticket != nil {
		err = s.client.UseTicket(*config.Bootstrap.Ticket, config.Collect.Request.MetadataURL)
	}
	if err == nil {
		err = s.use(config.Collect)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading %s: %w", options.ConfigPath, err)
	}
	c := config.Collect
	s.origin = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.Request.MetadataURL, c.Heat.Password, c.CFN.SecretAccessKey)))
	var moved storedTransport
	if journal.ReadJSON(s.transportPath(), &moved) == nil && moved.Origin == s.origin {
		_ = s.use(moved.Collect) // if that is damaged, the file's own transport is the best guess
	}
	return s, s.client, nil
}

// Environment returns the variables that the configuration file sets.
func (s *configuredSource) Environment() map[string]string { return s.environment }

func (s *configuredSource) transportPath() string {
	return filepath.Join(s.options.StateDir, transportFile)
}

func (s *configuredSource) use(collect Collect) error {
	set, err := newCollectorSet(collect, s.client, s.options.Root)
	if err == nil {
		s.collect, s.collectorSet = collect, set
	}
	return err
}

// Move passes over a transport that it cannot read. The machine's own settings, such as its local directories, stay.
func (s *configuredSource) Move(transport json.RawMessage) error {
	var offered *Collect
	if json.Unmarshal(transport, &offered) != nil || offered == nil {
		return nil
	}
	current := s.collect
	offered.Local, offered.PollingSeconds, offered.CFN.CAFile = current.Local, current.PollingSeconds, current.CFN.CAFile
	current.Collectors = offered.Collectors // only the credentials tell a move: an INI file may list collectors in its own way
	if reflect.DeepEqual(*offered, current) {
		return nil
	}
	if err := s.use(*offered); err != nil {
		return fmt.Errorf("the metadata asks for another transport: %w", err)
	}
	s.options.Log.Info("changed transport", "collectors", s.names)
	return journal.WriteJSON(s.transportPath(), storedTransport{Format: journal.Format, Origin: s.origin, Collect: *offered})
}

func (s *configuredSource) Names() []string { return s.names }

func (s *configuredSource) Interval() time.Duration {
	if slices.Contains(s.names, "heat") || slices.Contains(s.names, "cfn") {
		return cmp.Or(s.collect.Interval(), heatPollInterval)
	}
	return cmp.Or(s.collect.Interval(), wire.DefaultPollInterval)
}

// TakenEarlier looks for the file that heat-config leaves for each run that it has started.
// Old releases kept those under /var/run.
func (s *configuredSource) TakenEarlier(id string) (time.Time, bool) {
	for _, dir := range []string{"var/lib", "var/run"} {
		if file, err := os.Stat(filepath.Join(s.options.Root, dir, "heat-config/deployed", journal.Key(id)+".json")); err == nil {
			return file.ModTime().UTC(), true
		}
	}
	return time.Time{}, false
}
