package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

// ClusterErrors holds an error for each cluster on which a change did not succeed.
type ClusterErrors []error

func (e ClusterErrors) Error() string   { return errors.Join(e...).Error() }
func (e ClusterErrors) Unwrap() []error { return e }

// ActionError is an action that failed or was cancelled.
type ActionError struct {
	senlin.Action
	// sameType holds the cluster's policies of the same type, if Senlin gave one of them as its reason.
	sameType []senlin.Binding
}

func (e *ActionError) Error() string {
	message := fmt.Sprintf("action %s ended as %s: %s", e.ID, e.Status, cmp.Or(e.StatusReason, "Senlin gave no reason"))
	for _, other := range e.sameType {
		message += fmt.Sprintf("\n\nDetach policy %q from the cluster first.", other.PolicyName)
	}
	return message
}

// explainStop says what the change was waiting for when ctx ended.
func (c *change) explainStop(ctx context.Context, err error) error {
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	message := "interrupted"
	if timedOut {
		message = "timed out"
	}
	switch refusal := c.shared.lockRefusal(c.target.Cluster.ID); {
	case c.following != "":
		message += fmt.Sprintf(" while waiting for action %s. Senlin may still finish it, which the next plan will show", c.following)
	case timedOut:
		message += c.describeLock(ctx, refusal)
	case refusal != nil:
		message += " while the cluster was locked"
	}
	if troubled, ok := errors.AsType[*openstack.TroubledWaitError](err); ok {
		message += fmt.Sprintf("; the last check failed: %v", troubled.LastFault)
	}
	return &openstack.RewordedError{Text: message, Err: ctx.Err()}
}

// describeLock names what holds the cluster. Senlin's refusal does not.
func (c *change) describeLock(ctx context.Context, refusal error) string {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	active, err := c.senlin.ActiveActions(ctx, c.target.Cluster.ID)
	var holders []string
	for _, action := range active {
		holders = append(holders, fmt.Sprintf("action %s (%s, %s, queued at %s)", action.ID, action.Kind, action.Status, action.CreatedAt))
	}
	switch {
	case len(holders) > 0:
		return " waiting for the cluster's lock, which is held by " + strings.Join(holders, " and ") + ". Let it end or cancel it, or raise the timeout"
	case refusal == nil:
		return ""
	case err != nil:
		return fmt.Sprintf(" waiting for the cluster's lock (%v)", refusal)
	}
	return fmt.Sprintf(" waiting for the cluster's lock (%v). No action is running, so the lock may be stuck: "+
		"the cloud's operator can remove it from Senlin's cluster_lock table", refusal)
}
