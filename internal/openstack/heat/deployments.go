package heat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// A deployment's statuses.
const (
	DeploymentInProgress = "IN_PROGRESS"
	DeploymentComplete   = "COMPLETE"
	DeploymentFailed     = "FAILED"
)

const deploymentsPath = "software_deployments"

// Deployment is Heat's record of a config on a server. In an update, empty fields keep their values.
type Deployment struct {
	ID           string                     `json:"id,omitempty"`
	ServerID     string                     `json:"server_id,omitempty"`
	ConfigID     string                     `json:"config_id,omitempty"`
	Action       string                     `json:"action,omitempty"`
	Status       string                     `json:"status,omitempty"`
	StatusReason string                     `json:"status_reason,omitempty"`
	InputValues  map[string]json.RawMessage `json:"input_values,omitempty"`
	OutputValues json.RawMessage            `json:"output_values,omitempty"`
}

type deploymentReply struct {
	Deployment Deployment `json:"software_deployment"`
}

// CreateDeployment stores a deployment once, even if a reply is lost. Its config must be used by no other.
func (c *Client) CreateDeployment(ctx context.Context, deployment Deployment) (Deployment, error) {
	copies := func(ctx context.Context) ([]Deployment, error) {
		stored, err := c.ListDeployments(ctx, deployment.ServerID)
		return slices.DeleteFunc(stored, func(d Deployment) bool { return d.ConfigID != deployment.ConfigID }), err
	}
	var reply deploymentReply
	repeated := false
	_, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodPost, Path: []string{deploymentsPath}, JSON: deployment, Into: &reply,
		Landed: func(ctx context.Context) (bool, error) {
			found, err := copies(ctx)
			if len(found) > 0 {
				reply.Deployment = found[0]
			} else {
				repeated = true
			}
			return len(found) > 0, err
		},
	})
	if err == nil && repeated { // a try that was given up for lost can land after its repeat
		found, err := copies(ctx)
		for _, twin := range found {
			if twin.ID != reply.Deployment.ID {
				err = errors.Join(err, c.DeleteDeployment(ctx, twin.ID))
			}
		}
		logTwinLeft(ctx, "deployment", err)
	}
	return reply.Deployment, atQuota(err, "deployment")
}

// UpdateDeployment sets the fields that change has, and returns the whole deployment.
// With a ConfigID, Heat also sends the server of a stack its deployments.
func (c *Client) UpdateDeployment(ctx context.Context, id string, change Deployment) (Deployment, error) {
	var reply deploymentReply
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{deploymentsPath, id}, JSON: change, Into: &reply})
	// Since Heat 22 the reply names the config that the deployment had before, although the new one is stored.
	reply.Deployment.ConfigID = cmp.Or(change.ConfigID, reply.Deployment.ConfigID)
	return reply.Deployment, err
}

// DeleteDeployment succeeds if the deployment is already gone. Its config stays.
func (c *Client) DeleteDeployment(ctx context.Context, id string) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{deploymentsPath, id}})
	return openstack.IgnoreNotFound(err)
}
