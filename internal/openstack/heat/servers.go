package heat

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Server is a stack's resource that deployments can be aimed at.
type Server struct{ Stack, Resource string }

// FindServer returns the resource with a physical id, at any depth of any of the project's stacks, or nil.
// Heat has no route for this, so it asks each top-level stack, newest first.
func (c *Client) FindServer(ctx context.Context, physicalID string) (*Server, error) {
	var stacks []StackRef
	for stack, err := range c.ListStacks(ctx, StackFilter{}) {
		if err != nil {
			return nil, err
		}
		stacks = append(stacks, stack.StackRef)
	}
	for _, stack := range slices.Backward(stacks) {
		var found struct{ Resources []StackResource }
		_, err := c.api.Do(ctx, openstack.Request{
			Method: http.MethodGet, Path: stack.path("resources"), Into: &found,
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
