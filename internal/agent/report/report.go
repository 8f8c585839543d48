// Package report says where a run's result goes.
package report

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Reporter sends a run's result in the way that the run's inputs ask for.
type Reporter interface {
	// TargetOf reads a run's signal inputs.
	TargetOf(run wire.Config) Target
	// Check refuses a run that asks for a way of reporting that this agent lacks.
	Check(run wire.Config) error
	// Send makes one attempt to deliver a result.
	Send(ctx context.Context, client *web.Client, target Target, result wire.Result) error
}

// Target is where a result goes. The journal stores it. The zero Target, for NO_SIGNAL, takes any result and sends nothing.
type Target struct {
	URL  string `json:"url,omitempty"`
	Verb string `json:"verb,omitempty"`
	// Heat is set, in place of a URL, when the result goes to Heat's own API.
	Heat *StackResource `json:"heat,omitempty"`
	// Resource names a stack resource whose runs all share this target. Heat takes a result for that of the
	// resource's latest run, so an earlier run's must not be sent.
	Resource string `json:"resource,omitempty"`
	// HoldOneSecond is set when the result is an object in Swift that Heat polls. Heat compares the object's time, in
	// whole seconds, with that of the deployment's last change, and ignores a result that is not newer. So the result
	// must not be sent within a second of the run's start.
	HoldOneSecond bool `json:"dated,omitempty"`
	// WantedURL is a one-off's wire.Delivery.WantedURL. Nobody would remove the result of one that is withdrawn.
	WantedURL string `json:"wanted_url,omitempty"`
}

// StackResource is a resource of a Heat stack, with the user that Heat made for it.
type StackResource struct {
	AuthURL   string `json:"auth_url"`
	UserID    string `json:"user_id"`
	Password  string `json:"password"`
	ProjectID string `json:"project_id"`
	Region    string `json:"region_name,omitempty"`
	// StackID is "name/id".
	StackID string `json:"stack_id"`
	Name    string `json:"resource_name"`
}
