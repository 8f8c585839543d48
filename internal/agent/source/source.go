//go:build linux

package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

var errZaqar = errors.New("the zaqar collector is not supported; set software_config_transport to POLL_TEMP_URL, POLL_SERVER_HEAT or POLL_SERVER_CFN")

type collector interface {
	collect(ctx context.Context) (Document, error)
}

// Source fetches a node's document from all of its collectors. It is not safe for concurrent use.
type Source struct {
	// Names lists the collectors in use.
	Names      []string
	collectors []collector
}

// New checks a configuration and returns its Source. The local collector's default directory is under stockRoot.
func New(config Collect, client *web.Client, stockRoot string) (*Source, error) {
	names := config.Collectors
	if len(names) == 0 {
		names = []string{"cfn", "heat", "request", "local", "zaqar"}
	}
	source := &Source{}
	for _, name := range names {
		made, err := newCollector(name, config, client, stockRoot)
		if err != nil {
			return nil, fmt.Errorf("collector %q: %w", name, err)
		}
		if made != nil && !slices.Contains(source.Names, name) {
			source.Names, source.collectors = append(source.Names, name), append(source.collectors, made)
		}
	}
	onlyLocal := slices.Equal(source.Names, []string{"local"})
	if len(source.Names) > 0 && !onlyLocal {
		return source, nil
	}
	if slices.Contains(config.Collectors, "zaqar") || config.Zaqar.QueueID != "" {
		return nil, errZaqar
	}
	wantsRemote := slices.ContainsFunc(names, func(name string) bool { return name == "request" || name == "heat" || name == "cfn" })
	if onlyLocal && (!wantsRemote || len(config.Local.Path) > 0) {
		return source, nil
	}
	return nil, errors.New("no collector is configured: os-collect-config needs request.metadata_url, heat.auth_url, cfn.metadata_url or the local collector")
}

// newCollector returns nil for a collector that has no settings or supplies no deployments.
func newCollector(name string, config Collect, client *web.Client, stockRoot string) (collector, error) {
	switch name {
	case "request":
		if address := config.Request.MetadataURL; address != "" {
			return &requestCollector{client: client, url: address}, web.CheckURL(address)
		}
	case "heat":
		if heat := config.Heat; heat.AuthURL != "" {
			return &heatCollector{web.HeatSession{Client: client, Resource: heat}}, errors.Join(web.CheckURL(heat.AuthURL),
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
		return localCollector{filepath.Join(stockRoot, "var/lib/os-collect-config/local-data")}, nil
	case "ec2", "heat_local", "zaqar":
	default:
		return nil, errors.New("there is no such collector; there are request, heat, cfn and local, and an INI file lists one on each line")
	}
	return nil, nil
}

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
func (s *Source) Fetch(ctx context.Context) (Document, error) {
	var merged Document
	var failures []error
	for i, collector := range s.collectors {
		document, err := collector.collect(ctx)
		if err != nil {
			// During an upgrade, an agent of 0.2.0 tells a failed poll by the word "collector" in what `run --check` prints.
			failures = append(failures, fmt.Errorf("collector %s: %w", s.Names[i], err))
		}
		merged.Runs = append(merged.Runs, document.Runs...)
		if document.Settings != nil {
			merged.Settings = document.Settings
		}
		if document.Collect != nil {
			merged.Collect = document.Collect
		}
	}
	return merged, errors.Join(failures...)
}
