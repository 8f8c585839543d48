package heat

import (
	"context"
	"net/http"
	"net/url"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Server is a stack's resource that deployments can be aimed at.
type Server struct{ Stack, Resource string }

// FindServer returns the resource with a physical id, at any depth of any stack, or nil. Heat has no route for
// this, so it asks each top-level stack, newest first.
func (c *Client) FindServer(ctx context.Context, physicalID string) (*Server, error) {
	var listing struct {
		Stacks []struct {
			ID   string `json:"id"`
			Name string `json:"stack_name"`
		} `json:"stacks"`
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{"stacks"}, Query: url.Values{"show_hidden": {"true"}}, Into: &listing})
	if err != nil {
		return nil, err
	}
	for _, stack := range listing.Stacks {
		var found struct {
			Resources []struct {
				Name       string `json:"resource_name"`
				PhysicalID string `json:"physical_resource_id"`
			} `json:"resources"`
		}
		_, err := c.api.Do(ctx, openstack.Request{
			Method: http.MethodGet, Path: []string{"stacks", stack.Name, stack.ID, "resources"}, Into: &found,
			Query: url.Values{"physical_resource_id": {physicalID}, "nested_depth": {"100"}},
		})
		if openstack.IgnoreNotFound(err) != nil {
			return nil, err
		}
		for _, resource := range found.Resources {
			if resource.PhysicalID == physicalID {
				return &Server{stack.Name, resource.Name}, nil
			}
		}
	}
	return nil, nil
}
