package senlin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// The statuses in which an action ends.
const (
	Succeeded = "SUCCEEDED"
	Failed    = "FAILED"
	Cancelled = "CANCELLED"
)

// Action is work that Senlin has queued.
type Action struct {
	ID string
	// Kind is a word such as CLUSTER_SCALE_OUT.
	Kind         string `json:"action"`
	Status       string
	StatusReason string `json:"status_reason"`
	CreatedAt    string `json:"created_at"`
	Inputs       struct {
		PolicyID string `json:"policy_id"`
	}
}

// Ended reports whether the status is final.
func (a Action) Ended() bool {
	return a.Status == Succeeded || a.Status == Failed || a.Status == Cancelled
}

// LostTheLock reports whether the action never ran, because another took the cluster after both were accepted.
func (a Action) LostTheLock() bool {
	return a.Status == Failed && a.StatusReason == "Failed in locking cluster."
}

// IsLocked reports whether an action was refused because the cluster is busy.
func IsLocked(err error) bool { return openstack.HasType(err, "ResourceIsLocked", "ActionConflict") }

// Action gets one action.
func (c *Client) Action(ctx context.Context, id string) (Action, error) {
	var reply struct{ Action Action }
	err := c.get(ctx, &reply, nil, "actions", id)
	return reply.Action, err
}

// ActiveActions lists a cluster's actions that are queued or under way.
func (c *Client) ActiveActions(ctx context.Context, clusterID string) ([]Action, error) {
	var reply struct{ Actions []Action }
	query := url.Values{"target": {clusterID}, "status": {"READY", "WAITING", "RUNNING", "SUSPENDED", "WAITING_LIFECYCLE_COMPLETION"}}
	err := c.get(ctx, &reply, query, "actions")
	return reply.Actions, err
}

// Verb is something to do to a binding.
type Verb struct{ request, kind string }

// The verbs. Attach leaves a binding that exists as it is. Update and Detach refuse one that does not.
var (
	Attach = Verb{"policy_attach", "CLUSTER_ATTACH_POLICY"}
	Update = Verb{"policy_update", "CLUSTER_UPDATE_POLICY"}
	Detach = Verb{"policy_detach", "CLUSTER_DETACH_POLICY"}
)

// BindingChange is a request to change one binding.
type BindingChange struct {
	Verb                Verb
	ClusterID, PolicyID string
	// Enabled does not count for Detach.
	Enabled bool
}

// ChangeBinding queues an action and returns its id. The id is empty if the reply was lost and the work is already done.
func (c *Client) ChangeBinding(ctx context.Context, change BindingChange) (actionID string, err error) {
	arguments := struct {
		PolicyID string `json:"policy_id"`
		Enabled  *bool  `json:"enabled,omitempty"`
	}{PolicyID: change.PolicyID}
	if change.Verb != Detach {
		arguments.Enabled = &change.Enabled
	}
	var reply struct{ Action string }
	_, err = c.api.Do(ctx, openstack.Request{
		Method: http.MethodPost, Path: []string{"clusters", change.ClusterID, "actions"},
		JSON: map[string]any{change.Verb.request: arguments}, Into: &reply,
		Landed: func(ctx context.Context) (landed bool, err error) {
			reply.Action, landed, err = c.traceChange(ctx, change)
			return landed, err
		},
	})
	return reply.Action, err
}

// traceChange finds out whether a request whose reply was lost took effect. It looks for the action before it looks
// for the effect, so that one that ends in between is not missed.
// An action that has already failed counts as not landed: it changed nothing, and a second try gives its reason.
func (c *Client) traceChange(ctx context.Context, change BindingChange) (actionID string, landed bool, err error) {
	actions, err := c.ActiveActions(ctx, change.ClusterID)
	if err != nil {
		return "", false, err
	}
	for _, action := range actions {
		if action.Kind == change.Verb.kind && action.Inputs.PolicyID == change.PolicyID {
			return action.ID, true, nil
		}
	}
	bindings, err := c.Bindings(ctx, change.ClusterID)
	if err != nil {
		return "", false, err
	}
	for _, binding := range bindings {
		if binding.PolicyID == change.PolicyID {
			return "", change.Verb != Detach && binding.Enabled == change.Enabled, nil
		}
	}
	return "", change.Verb == Detach, nil
}
