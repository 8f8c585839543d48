package heat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// OptionCreateToken tells our config from an identical one when the reply to its create is lost.
const OptionCreateToken = wire.ProviderOptionPrefix + "create_token"

const configsPath = "software_configs"

// ConfigSummary is a config as lists show it.
type ConfigSummary struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Project is shown only to an admin.
	Project string `json:"project"`
}

type configReply struct {
	Config wire.Config `json:"software_config"`
}

func configBody(config wire.Config, token string) wire.Config {
	options := map[string]json.RawMessage{}
	maps.Copy(options, config.Options)
	options[OptionCreateToken] = wire.Quote(token)
	config.ID, config.CreationTime, config.Options = "", "", options
	config.Inputs, config.Outputs = append([]wire.Input{}, config.Inputs...), append([]wire.Output{}, config.Outputs...)
	return config
}

// CheckConfigSize reports, without a request, a config that is too large for CreateConfig.
func CheckConfigSize(config wire.Config) error {
	body, err := wire.Marshal(configBody(config, uuid.Nil.String()))
	if err == nil && len(body) > MaxBodyBytes {
		return &openstack.TooLargeError{Service: "Heat", Size: len(body), Limit: MaxBodyBytes}
	}
	return err
}

// CreateConfig stores a config once, even if a reply is lost or ctx ends meanwhile, and returns its id.
func (c *Client) CreateConfig(ctx context.Context, config wire.Config) (string, error) {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	token := uuid.NewString()
	var reply configReply
	repeated := false
	_, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodPost, Path: []string{configsPath}, JSON: configBody(config, token), Into: &reply,
		Landed: func(ctx context.Context) (bool, error) {
			for id, err := range c.configsWithToken(ctx, config.Name, token) {
				reply.Config.ID = id
				return err == nil, err
			}
			repeated = true
			return false, nil
		},
	})
	if err == nil && repeated { // a try that was given up for lost can land after its repeat
		for id, err := range c.configsWithToken(ctx, config.Name, token) {
			if err == nil && id != reply.Config.ID {
				err = c.DeleteConfig(ctx, id)
			}
			logTwinLeft(ctx, "config", err)
		}
	}
	if err == nil {
		c.ownConfigs.Put(reply.Config.ID, true)
	}
	return reply.Config.ID, atQuota(err, "config")
}

// logTwinLeft only logs, since failing the create would lose the object that it did make.
func logTwinLeft(ctx context.Context, kind string, err error) {
	if err != nil {
		logging.Warn(ctx, "A repeated request may have left a second "+kind, map[string]any{"error": err.Error()})
	}
}

// configsWithToken yields the ids of the configs that one CreateConfig has made.
func (c *Client) configsWithToken(ctx context.Context, name, token string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		const newest = "500"
		summaries, err := c.listConfigs(ctx, url.Values{"limit": {newest}})
		if err != nil {
			yield("", err)
			return
		}
		for _, summary := range summaries {
			if summary.Name != name {
				continue
			}
			config, err := c.getConfig(ctx, summary.ID)
			if openstack.IgnoreNotFound(err) != nil {
				yield("", err)
				return
			}
			if wire.Text(config.Options[OptionCreateToken]) == token && !yield(summary.ID, nil) {
				return
			}
		}
	}
}

// GetConfig returns a config as it was given to CreateConfig, but for Heat's defaults.
func (c *Client) GetConfig(ctx context.Context, id string) (wire.Config, error) {
	config, err := c.getConfig(ctx, id)
	if err == nil {
		err = c.checkOwnConfig(ctx, config.ID)
	}
	if err != nil {
		return wire.Config{}, err
	}
	delete(config.Options, OptionCreateToken)
	config.Group = cmp.Or(config.Group, wire.GroupNone)
	return config, nil
}

func (c *Client) getConfig(ctx context.Context, id string) (wire.Config, error) {
	var reply configReply
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{configsPath, id}, Into: &reply})
	return reply.Config, err
}

// ListConfigs returns the project's configs, newest first.
func (c *Client) ListConfigs(ctx context.Context) ([]ConfigSummary, error) {
	return c.listConfigs(ctx, nil)
}

// UnusedConfigs lists the configs that no deployment points at.
func (c *Client) UnusedConfigs(ctx context.Context) ([]ConfigSummary, error) {
	configs, err := c.ListConfigs(ctx)
	if err != nil {
		return nil, err
	}
	deployments, err := c.ScanDeployments(ctx, "", func(row Deployment) (Deployment, bool) { return Deployment{ConfigID: row.ConfigID}, true })
	used := map[string]bool{}
	for _, deployment := range deployments {
		used[deployment.ConfigID] = true
	}
	return slices.DeleteFunc(configs, func(config ConfigSummary) bool { return used[config.ID] }), err
}

// configsAtOnce is how many configs are read side by side, which on a recent Heat share one wait.
const configsAtOnce = 10

// ConfigsByServer reads configs with get, and groups their ids by the server that each was derived for, which is "" for
// a user's own. It leaves out those that have been deleted since they were listed.
func ConfigsByServer(ctx context.Context, configs []ConfigSummary, get func(ctx context.Context, id string) (wire.Config, error)) (map[string][]string, error) {
	found := make([]*wire.Config, len(configs))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(configsAtOnce)
	for i, summary := range configs {
		reads.Go(func() error {
			config, err := get(ctx, summary.ID)
			if err == nil {
				found[i] = &config
			}
			return openstack.IgnoreNotFound(err)
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	byServer := map[string][]string{}
	for i, config := range found {
		if config != nil {
			server := config.InputText(wire.InputServerID)
			byServer[server] = append(byServer[server], configs[i].ID)
		}
	}
	return byServer, nil
}

func (c *Client) listConfigs(ctx context.Context, query url.Values) ([]ConfigSummary, error) {
	var reply struct {
		Configs []ConfigSummary `json:"software_configs"`
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{configsPath}, Query: query, Into: &reply})
	if err != nil {
		return nil, err
	}
	return c.keepOwnConfigs(ctx, reply.Configs)
}

// DeleteConfig succeeds if the config is already gone.
func (c *Client) DeleteConfig(ctx context.Context, id string) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{configsPath, id}})
	if IsConfigInUse(err) {
		return fmt.Errorf("a deployment still refers to this config; `openstack software deployment list --long` shows which: %w", err)
	}
	return openstack.IgnoreNotFound(err)
}

// IsConfigInUse reports whether a delete was refused because a deployment refers to the config.
func IsConfigInUse(err error) bool { return openstack.HasType(err, "InvalidRestrictedAction") }

// DeleteDerivedConfig deletes a config if it was derived for a deployment on the server and none uses it any more.
// A deployment that was made by hand can point at a user's own config, which has to stay.
func (c *Client) DeleteDerivedConfig(ctx context.Context, id, serverID string) error {
	config, err := c.getConfig(ctx, id)
	if err != nil || config.InputText(wire.InputServerID) != serverID {
		return openstack.IgnoreNotFound(err)
	}
	if err := c.DeleteConfig(ctx, id); !IsConfigInUse(err) {
		return err
	}
	return nil
}
