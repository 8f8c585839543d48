package heat

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// For a user with the admin role, Heat shows the configs and deployments of every project. Only the listing of configs
// says whose they are, and a deployment is taken to be where its config is.

// recentConfigs is enough, most times, to place the configs that are new since the last listing.
const recentConfigs = "200"

// keepOwnConfigs filters a listing, and remembers what it says. A config never changes its project.
func (c *Client) keepOwnConfigs(ctx context.Context, configs []ConfigSummary) ([]ConfigSummary, error) {
	scope, err := c.api.Cloud.Scope(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(configs, func(config ConfigSummary) bool {
		own := config.Project == "" || config.Project == scope.ProjectID
		c.ownConfigs.Put(config.ID, own)
		return !own
	}), nil
}

// placeConfigs makes sure that ownConfigs knows each config that still exists.
func (c *Client) placeConfigs(ctx context.Context, ids ...string) (allKnown bool, err error) {
	unknown := func(id string) bool {
		_, known := c.ownConfigs.Peek(id)
		return !known
	}
	for _, query := range []url.Values{{"limit": {recentConfigs}}, nil} {
		if err == nil && slices.ContainsFunc(ids, unknown) {
			_, err = c.listConfigs(ctx, query)
		}
	}
	return !slices.ContainsFunc(ids, unknown), err
}

// checkOwnConfig answers for another project's config as Heat answers a member.
func (c *Client) checkOwnConfig(ctx context.Context, id string) error {
	if scope, err := c.api.Cloud.Scope(ctx); err != nil || !scope.Admin {
		return err
	}
	_, err := c.placeConfigs(ctx, id)
	if own, _ := c.ownConfigs.Peek(id); own || err != nil {
		return err
	}
	return &openstack.APIError{
		Service: "Heat", Method: http.MethodGet, URL: configsPath + "/" + id, Status: http.StatusNotFound, Type: "NotFound",
		Message: "the project has no software config " + id,
	}
}

// keepOwnDeployments filters a listing. It is not current if a row's config has been deleted since.
func (c *Client) keepOwnDeployments(ctx context.Context, rows []Deployment) (own []Deployment, current bool, err error) {
	if scope, err := c.api.Cloud.Scope(ctx); err != nil || !scope.Admin {
		return rows, true, err
	}
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ConfigID
	}
	current, err = c.placeConfigs(ctx, ids...)
	return slices.DeleteFunc(rows, func(row Deployment) bool {
		own, _ := c.ownConfigs.Peek(row.ConfigID)
		return !own
	}), current, err
}
