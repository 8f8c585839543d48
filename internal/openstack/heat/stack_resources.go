package heat

import (
	"context"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// everyDepth is more nesting than Heat allows. It cuts the number down to its own limit.
	everyDepth = "32"
	// longestEventReason is all that Heat keeps of an event's reason, in characters.
	longestEventReason = 255
)

// StackResource is a resource of a stack.
type StackResource struct {
	Name       string      `json:"resource_name"`
	Type       string      `json:"resource_type"`
	PhysicalID string      `json:"physical_resource_id"`
	Status     StackStatus `json:"resource_status"`
	Reason     string      `json:"resource_status_reason"`
	// Parent names the resource that stands for this one's stack, if that is nested.
	Parent string `json:"parent_resource"`
}

// StackResources lists a stack's resources, with those of its nested stacks if asked.
func (c *Client) StackResources(ctx context.Context, ref StackRef, nested bool) ([]StackResource, error) {
	var reply struct{ Resources []StackResource }
	query := url.Values{}
	if nested {
		query.Set("nested_depth", everyDepth)
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: ref.path("resources"), Query: query, Into: &reply})
	return reply.Resources, err
}

// StackEvent is a change in a resource's status, or in the stack's own if PhysicalID is the stack's id.
type StackEvent struct {
	ID         string      `json:"id"`
	Time       string      `json:"event_time"`
	Resource   string      `json:"resource_name"`
	PhysicalID string      `json:"physical_resource_id"`
	Status     StackStatus `json:"resource_status"`
	Reason     string      `json:"resource_status_reason"`
	// Cut means that Heat has kept only the start of Reason.
	Cut bool `json:"-"`
}

// ShownReason returns Reason for a message, which says so if it was cut.
func (e StackEvent) ShownReason() string {
	if e.Cut {
		return e.Reason + openstack.CutSuffix
	}
	return e.Reason
}

// StackEvents lists the events after the one with the given id, or all, oldest first.
// With nested, Heat leaves out every stack that has no resources now, even the top one.
func (c *Client) StackEvents(ctx context.Context, ref StackRef, after string, nested bool) ([]StackEvent, error) {
	query := url.Values{"sort_dir": {"asc"}}
	if after != "" {
		query.Set("marker", after)
	}
	if nested {
		query.Set("nested_depth", everyDepth)
	}
	return c.stackEvents(ctx, ref, query)
}

// LastStackEvent returns the id of the stack's newest event, or "".
func (c *Client) LastStackEvent(ctx context.Context, ref StackRef) (string, error) {
	events, err := c.stackEvents(ctx, ref, url.Values{"sort_dir": {"desc"}, "limit": {"1"}})
	if len(events) == 0 {
		return "", err
	}
	return events[0].ID, nil
}

func (c *Client) stackEvents(ctx context.Context, ref StackRef, query url.Values) ([]StackEvent, error) {
	var reply struct{ Events []StackEvent }
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: ref.path("events"), Query: query, Into: &reply})
	for i, event := range reply.Events {
		reply.Events[i].Cut = utf8.RuneCountInString(event.Reason) == longestEventReason
	}
	return reply.Events, err
}
