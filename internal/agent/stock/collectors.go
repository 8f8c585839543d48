//go:build linux

package stock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

var errZaqar = errors.New("the zaqar collector is not supported; set software_config_transport to POLL_TEMP_URL, POLL_SERVER_HEAT or POLL_SERVER_CFN")

type collector interface {
	Fetch(ctx context.Context) (source.Document, error)
}

// collectorSet fetches a document from all the collectors of a configuration.
type collectorSet struct {
	names      []string
	collectors []collector
}

// newCollectorSet checks a configuration. The local collector's default directory is under root.
func newCollectorSet(config Collect, client *web.Client, root string) (*collectorSet, error) {
	names := config.Collectors
	if len(names) == 0 {
		names = []string{"cfn", "heat", "request", "local", "zaqar"}
	}
	set := &collectorSet{}
	for _, name := range names {
		made, err := newCollector(name, config, client, root)
		if err != nil {
			return nil, fmt.Errorf("collector %q: %w", name, err)
		}
		if made != nil && !slices.Contains(set.names, name) {
			set.names, set.collectors = append(set.names, name), append(set.collectors, made)
		}
	}
	onlyLocal := slices.Equal(set.names, []string{"local"})
	if len(set.names) > 0 && !onlyLocal {
		return set, nil
	}
	if slices.Contains(config.Collectors, "zaqar") || config.Zaqar.QueueID != "" {
		return nil, errZaqar
	}
	wantsRemote := slices.ContainsFunc(names, func(name string) bool { return name == "request" || name == "heat" || name == "cfn" })
	if onlyLocal && (!wantsRemote || len(config.Local.Path) > 0) {
		return set, nil
	}
	return nil, errors.New("no collector is configured: os-collect-config needs request.metadata_url, heat.auth_url, cfn.metadata_url or the local collector")
}

// newCollector returns nil for a collector that has no settings or supplies no deployments.
func newCollector(name string, config Collect, client *web.Client, root string) (collector, error) {
	switch name {
	case "request":
		if address := config.Request.MetadataURL; address != "" {
			return &source.Remote{Client: client, URL: address}, web.CheckURL(address)
		}
	case "heat":
		if heat := config.Heat; heat.AuthURL != "" {
			return &heatCollector{heatSession{Client: client, Resource: heat}}, errors.Join(web.CheckURL(heat.AuthURL),
				require("user_id", heat.UserID, "password", heat.Password, "project_id", heat.ProjectID, "stack_id", heat.StackID, "resource_name", heat.Name))
		}
	case "cfn":
		if cfn := config.CFN; cfn.MetadataURL != "" {
			return cfnCollector{client, cfn}, errors.Join(web.CheckURL(cfn.MetadataURL),
				require("access_key_id", cfn.AccessKeyID, "secret_access_key", cfn.SecretAccessKey, "stack_name", cfn.StackName, "path", cfn.Path))
		}
	case "local":
		if len(config.Local.Path) > 0 {
			return localCollector(config.Local.Path), nil
		}
		return localCollector{filepath.Join(root, "var/lib/os-collect-config/local-data")}, nil
	case "ec2", "heat_local", "zaqar":
	default:
		return nil, errors.New("there is no such collector; there are request, heat, cfn and local, and an INI file lists one on each line")
	}
	return nil, nil
}

// require takes pairs of a setting's name and its value, and names the settings that are empty.
func require(namesAndValues ...string) error {
	var missing []string
	for pair := range slices.Chunk(namesAndValues, 2) {
		if pair[1] == "" {
			missing = append(missing, pair[0])
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing %s", strings.Join(missing, ", "))
	}
	return nil
}

// Fetch returns what the working collectors gave, and the errors of the others.
func (s *collectorSet) Fetch(ctx context.Context) (source.Document, error) {
	var merged source.Document
	var failures []error
	for i, collector := range s.collectors {
		document, err := collector.Fetch(ctx)
		if err != nil {
			failures = append(failures, fmt.Errorf("collector %s: %w", s.names[i], err))
		}
		merged.Runs = append(merged.Runs, document.Runs...)
		if document.Settings != nil {
			merged.Settings = document.Settings
		}
		if document.Transport != nil {
			merged.Transport = document.Transport
		}
	}
	return merged, errors.Join(failures...)
}

// parseNested reads the document that a reply holds under a path of keys.
func parseNested(data []byte, path ...string) (source.Document, error) {
	for _, key := range path {
		var object map[string]json.RawMessage
		if json.Unmarshal(data, &object) != nil || object[key] == nil {
			return source.Document{}, errors.New("the reply holds no " + key)
		}
		data = object[key]
	}
	return source.Parse(data)
}
