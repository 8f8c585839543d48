package heat

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// StackRequest is the body of a create, an update or a preview.
type StackRequest struct {
	Name            string            `json:"stack_name,omitempty"`
	Template        string            `json:"template"`
	Files           map[string]string `json:"files,omitempty"`
	Environment     any               `json:"environment"` // encodes as an object of sections
	Parameters      map[string]any    `json:"parameters,omitempty"`
	ClearParameters []string          `json:"clear_parameters,omitempty"`
	Tags            string            `json:"tags,omitempty"` // comma-separated
	TimeoutMinutes  int               `json:"timeout_mins,omitempty"`
	DisableRollback bool              `json:"disable_rollback"`
	// Full makes an update a PUT, which resets whatever the request leaves out, hidden parameters too.
	Full bool `json:"-"`
}

func (r StackRequest) updateMethod() string {
	if r.Full {
		return http.MethodPut
	}
	return http.MethodPatch
}

// Landed tells whether a request whose reply was lost took effect.
type Landed func(ctx context.Context) (bool, error)

// stackAPI leaves the size of a request for Heat to judge, since clouds with large stacks raise its limit.
func (c *Client) stackAPI() openstack.Service {
	api := c.api
	api.MaxBodyBytes = 0
	return api
}

// CreateStack returns the new stack's id, or "" if the reply was lost and landed found the stack.
func (c *Client) CreateStack(ctx context.Context, request StackRequest, landed Landed) (string, error) {
	var reply struct{ Stack StackRef }
	_, err := c.stackAPI().Do(ctx, openstack.Request{Method: http.MethodPost, Path: []string{stacksPath}, JSON: request, Into: &reply, Landed: landed})
	return reply.Stack.ID, c.api.ExplainTrust(ctx, err)
}

// UpdateStack starts an update. Heat lets it supersede an action in progress.
func (c *Client) UpdateStack(ctx context.Context, ref StackRef, request StackRequest, landed Landed) error {
	_, err := c.stackAPI().Do(ctx, openstack.Request{Method: request.updateMethod(), Path: ref.path(), JSON: request, Landed: landed})
	return err
}

// DeleteStack starts a delete, and succeeds if the stack is already gone.
func (c *Client) DeleteStack(ctx context.Context, ref StackRef, landed Landed) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: ref.path(), Landed: landed})
	return openstack.IgnoreNotFound(err)
}

// ValidateTemplate checks a request's structure, but no values.
func (c *Client) ValidateTemplate(ctx context.Context, request StackRequest) error {
	_, err := c.stackAPI().Do(ctx, openstack.Request{Method: http.MethodPost, Path: []string{"validate"}, JSON: request, Repeatable: true})
	return err
}

// PreviewCreate checks all that a create would, that the name is free included.
func (c *Client) PreviewCreate(ctx context.Context, request StackRequest) error {
	_, err := c.stackAPI().Do(ctx, openstack.Request{Method: http.MethodPost, Path: []string{stacksPath, "preview"}, JSON: request, Repeatable: true})
	return err
}

// StackLosses are the resources that an update would not keep.
type StackLosses struct{ Replaced, Deleted []StackResource }

// PreviewUpdate checks all that an update would.
func (c *Client) PreviewUpdate(ctx context.Context, ref StackRef, request StackRequest, nested bool) (StackLosses, error) {
	var reply struct {
		Changes StackLosses `json:"resource_changes"`
	}
	_, err := c.stackAPI().Do(ctx, openstack.Request{
		Method: request.updateMethod(), Path: ref.path("preview"), Query: url.Values{"show_nested": {strconv.FormatBool(nested)}},
		JSON: request, Into: &reply, Repeatable: true,
	})
	return reply.Changes, err
}
