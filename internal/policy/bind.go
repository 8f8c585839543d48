package policy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

// finalCheckTime is the most that Ctrl-C waits for one more request.
const finalCheckTime = 2 * time.Second

// bindingState is how a policy stands on one cluster.
type bindingState int

const (
	absent bindingState = iota
	disabled
	enabled
)

func attachedState(isEnabled bool) bindingState {
	if isEnabled {
		return enabled
	}
	return disabled
}

func (m *Manager) detachAllBut(ctx context.Context, policy *Policy, keep []Attachment) error {
	var changes []*change
	for _, attachment := range policy.Attachments {
		if indexOf(keep, attachment.Cluster.ID) < 0 {
			changes = append(changes, &change{Manager: m, policy: policy.Policy, target: attachment, have: attachedState(attachment.Enabled), want: absent})
		}
	}
	return carryOut(ctx, policy, changes)
}

// attach attaches, enables or disables, as each target needs.
func (m *Manager) attach(ctx context.Context, policy *Policy, targets []Attachment) error {
	var changes []*change
	for _, target := range targets {
		have := absent
		if i := indexOf(policy.Attachments, target.Cluster.ID); i >= 0 {
			have = attachedState(policy.Attachments[i].Enabled)
		}
		if want := attachedState(target.Enabled); have != want {
			changes = append(changes, &change{Manager: m, policy: policy.Policy, target: target, have: have, want: want})
		}
	}
	return carryOut(ctx, policy, changes)
}

// carryOut runs changes side by side, and records in policy how each cluster was last seen. One that fails stops no other.
func carryOut(ctx context.Context, policy *Policy, changes []*change) error {
	problems := make([]error, len(changes))
	var group errgroup.Group
	group.SetLimit(clustersAtOnce)
	for i, c := range changes {
		group.Go(func() error {
			doing := c.String()
			if err := c.run(ctx); err != nil {
				problems[i] = fmt.Errorf("%s: %w", doing, err)
			}
			return nil
		})
	}
	_ = group.Wait()
	for _, c := range changes {
		policy.Attachments = slices.DeleteFunc(policy.Attachments, func(a Attachment) bool { return a.Cluster.ID == c.target.Cluster.ID })
		if c.have != absent {
			c.target.Enabled = c.have == enabled
			policy.Attachments = append(policy.Attachments, c.target)
		}
	}
	if problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil }); len(problems) > 0 {
		return ClusterErrors(problems)
	}
	return nil
}

// change brings one binding to the wanted state. It believes only the cluster's list of bindings, never a request's reply.
type change struct {
	*Manager
	policy     senlin.Policy
	target     Attachment
	have, want bindingState
	// sameType holds the other policies of the same type on the cluster, as last seen.
	sameType []senlin.Binding
	// following is the id of the action that is being waited for.
	following string
}

func (c *change) String() string {
	doing := "disabling the policy on"
	switch {
	case c.want == absent:
		doing = "detaching the policy from"
	case c.have == absent:
		doing = "attaching the policy to"
	case c.want == enabled:
		doing = "enabling the policy on"
	}
	return doing + " " + c.target.Cluster.String()
}

func (c *change) run(ctx context.Context) error {
	for {
		err := c.runInTurn(ctx)
		if err != nil && ctx.Err() != nil {
			if c.following != "" && c.finalCheck(ctx) {
				return nil
			}
			return c.explainStop(ctx, err)
		}
		failure, ok := errors.AsType[*ActionError](err)
		if !ok || len(failure.sameType) == 0 {
			return err
		}
		// Terraform does not order unrelated resources, so the policy in the way may be about to leave.
		for _, other := range failure.sameType {
			c.shared.awaitDetaching(ctx, other.PolicyID)
		}
		if c.readBinding(ctx) != nil || len(c.sameType) >= len(failure.sameType) {
			return err
		}
	}
}

// finalCheck reports whether the action that ctx cut us off from has done its work since the last poll.
func (c *change) finalCheck(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finalCheckTime)
	defer cancel()
	return c.readBinding(ctx) == nil && c.have == c.want
}

func (c *change) runInTurn(ctx context.Context) error {
	unlock, err := c.shared.acting.Lock(ctx, c.target.Cluster.ID)
	if err != nil {
		return err
	}
	defer unlock()
	return openstack.Wait(ctx, c.try)
}

// try runs at most one action. It is tried again while the cluster is locked, or if the action left more to do.
func (c *change) try(ctx context.Context) (done bool, err error) {
	if err := c.readBinding(ctx); err != nil || c.have == c.want {
		return err == nil, err
	}
	before, sameType := c.have, c.sameType
	action, err := c.act(ctx)
	switch {
	case senlin.IsLocked(err):
		c.shared.refusals.Store(c.target.Cluster.ID, err)
		return false, nil
	case action.LostTheLock():
		c.following = ""
		c.shared.refusals.Store(c.target.Cluster.ID, &ActionError{Action: action})
		return false, nil
	case err != nil && !openstack.IsNotFound(err) && !openstack.HasStatus(err, http.StatusBadRequest):
		return false, err
	}
	c.shared.refusals.Delete(c.target.Cluster.ID)
	readErr := c.readBinding(ctx)
	if ctx.Err() == nil {
		c.following = ""
	}
	switch {
	case c.want == absent && c.have == absent: // whatever Senlin said, and whoever did it
		return true, nil
	case action.Ended() && action.Status != senlin.Succeeded:
		failure := &ActionError{Action: action}
		for _, other := range sameType {
			if strings.Contains(action.StatusReason, other.PolicyID) {
				failure.sameType = sameType
			}
		}
		return false, failure
	case readErr == nil && c.have == before: // nobody else changed the binding, so an error from Senlin stands
		return false, err
	}
	return c.have == c.want, readErr
}

// readBinding reads how the policy stands on the cluster.
func (c *change) readBinding(ctx context.Context) error {
	bindings, err := c.senlin.Bindings(ctx, c.target.Cluster.ID)
	if openstack.IgnoreNotFound(err) != nil {
		return err
	}
	c.have = absent
	if binding := bindingOf(bindings, c.policy.ID); binding != nil {
		c.have = attachedState(binding.Enabled)
	}
	c.sameType = slices.DeleteFunc(bindings, func(b senlin.Binding) bool { return b.PolicyType != c.policy.Type || b.PolicyID == c.policy.ID })
	if err != nil && c.want != absent {
		return errors.New("the cluster has been deleted")
	}
	return nil
}

// act queues the next action and follows it to its end. The action is the zero value if it could not be found.
func (c *change) act(ctx context.Context) (action senlin.Action, err error) {
	request := senlin.BindingChange{Verb: senlin.Update, ClusterID: c.target.Cluster.ID, PolicyID: c.policy.ID, Enabled: c.want == enabled}
	if c.want == absent {
		request.Verb = senlin.Detach
	} else if c.have == absent {
		request.Verb = senlin.Attach
	}
	c.following, err = c.senlin.ChangeBinding(ctx, request)
	if err != nil || c.following == "" {
		return action, err
	}
	err = openstack.Wait(ctx, func(ctx context.Context) (done bool, err error) {
		action, err = c.senlin.Action(ctx, c.following)
		return action.Ended(), err
	})
	return action, openstack.IgnoreNotFound(err) // deleting a cluster deletes its actions
}
