package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The deployment decides when a step is due, and remembers a server that is owed one. This file only runs them.

// Step is a script that runs before or after each of a group's runs, as a one-off.
type Step struct {
	// Name is that of its argument.
	Name          string
	Script, RunAs string
	// ServerID is the node that runs it. Without one, each server runs its own.
	ServerID string
}

func (g Group) steps() []*Step {
	return slices.DeleteFunc([]*Step{g.BeforeEach, g.AfterEach}, func(step *Step) bool { return step == nil })
}

// findStepNodes keeps a server from being drained when the step that would enable it again has nowhere to run.
func (r *rollout) findStepNodes(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	for _, step := range r.steps() {
		if step.ServerID == "" {
			continue
		}
		if _, err := oneoff.Find(ctx, r.deployer.Channels(), step.ServerID); err != nil {
			return fmt.Errorf("nothing was run, as %s has nowhere to run: %w", step.Name, err)
		}
	}
	return nil
}

// checkStepAfter keeps a server from being drained when the agent that would enable it again is too old for that step.
func (r *rollout) checkStepAfter(ctx context.Context, t turn) error {
	step := r.AfterEach
	skips := t.expected.Kind == deployment.Skip && t.Deployment != nil // a preview does not know the actions of a new member
	if step == nil || skips || t.runsNothing() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.RunTimeout)
	defer cancel()
	err := r.requireStepAfter(ctx, t.Target)
	if channel.IgnoreGone(err) != nil { // the run itself says more of a server that is gone
		return fmt.Errorf("nothing was run, as %s could not follow: %w", step.Name, err)
	}
	return nil
}

// requireStepAfter fails unless after_each has a node for this target, with an agent that can run it.
func (r *rollout) requireStepAfter(ctx context.Context, target Target) error {
	step := r.AfterEach
	server, err := oneoff.Find(ctx, r.deployer.Channels(), cmp.Or(step.ServerID, target.ServerID))
	if err != nil {
		return err
	}
	if step.runsOn(target) {
		server.InstanceID = target.InstanceID
	}
	config := step.source(step.Name).Config
	config.Delivery.OneOff = true
	return server.Require(ctx, wire.Needs(config))
}

// specWithSteps is the spec for a turn in which something may run.
func (r *rollout) specWithSteps(t turn) deployment.Spec {
	spec := r.SpecFor(t.Target)
	call := stepCall{member: t.Member, target: t.Target, hasSecrets: true, timeout: r.RunTimeout}
	spec.Steps.Label = t.Label
	spec.Steps.After = r.stepFunc(r.AfterEach, call)
	spec.Steps.Before = r.stepBefore(call)
	return spec
}

// stepBefore is nil if there is no such step.
func (r *rollout) stepBefore(call stepCall) deployment.StepFunc {
	before := r.stepFunc(r.BeforeEach, call)
	if before == nil {
		return nil
	}
	return func(ctx context.Context, action, label string, inputs []wire.Input) error {
		if call.member.Deployment != nil {
			call.member.Deployment.OwesAfter = true // its record says so by now, but a step that fails brings no new Deployment
		}
		return before(ctx, action, label, inputs)
	}
}

// stepBeforeDelete is nil if there is no such step. It runs for the machine that has the deployment, which may no longer be the target's.
func (r *rollout) stepBeforeDelete(t turn) deployment.StepFunc {
	target := t.Target
	target.InstanceID = t.Deployment.InstanceID
	before := r.stepBefore(stepCall{member: t.Member, target: target, timeout: r.DeleteTimeout})
	if before == nil {
		return nil
	}
	before = r.owingSuccessor(t, before)
	return func(ctx context.Context, action, label string, inputs []wire.Input) error {
		err := before(ctx, action, label, inputs)
		if gone, isGone := errors.AsType[*stepNodeGoneError](err); isGone {
			t.warn(gone.Error() + ", so it was skipped.")
			return nil
		}
		return err
	}
}

// stepCall is what a step takes from the turn that it is part of.
type stepCall struct {
	// member is given the step's notices.
	member *Member
	target Target
	// hasSecrets is false before DELETE, when Terraform no longer has them.
	hasSecrets bool
	timeout    time.Duration
}

// stepNodeGoneError does not wrap its cause, which a deployment would take for the loss of its own server.
type stepNodeGoneError struct{ step, serverID string }

func (e *stepNodeGoneError) Error() string {
	return fmt.Sprintf("%s could not run, as its node (%s) or that node's machine is gone", e.step, e.serverID)
}

func (r *rollout) stepFunc(step *Step, call stepCall) deployment.StepFunc {
	if step == nil {
		return nil
	}
	return func(ctx context.Context, action, label string, inputs []wire.Input) error {
		secrets, err := r.secretsFor(ctx, step, call)
		if err != nil {
			return fmt.Errorf("%s could not be started: %w", step.Name, err)
		}
		request, err := step.request(r.Spec.Name, call, action, label, inputs, secrets)
		if err != nil {
			return fmt.Errorf("%s could not be started: %w", step.Name, err)
		}
		outcome, err := oneoff.Run(ctx, r.deployer.Channels(), request)
		call.member.Notices = append(call.member.Notices, step.notices(outcome, request.Content)...)
		switch {
		case errors.Is(err, channel.ErrGone) || errors.Is(err, run.ErrMachineGone):
			return &stepNodeGoneError{step.Name, request.ServerID}
		case err != nil:
			return fmt.Errorf("%s could not run on server %s: %w", step.Name, request.ServerID, err)
		case outcome.Ending != run.Succeeded:
			return fmt.Errorf("%s failed on server %s.\n\n%s", step.Name, request.ServerID, explainStep(outcome, request.Content))
		}
		return nil
	}
}

func (s Step) runsOn(target Target) bool { return s.ServerID == "" || s.ServerID == target.ServerID }

func (s Step) source(name string) softwareconfig.Source {
	return softwareconfig.Inline(name, s.Script, wire.Extras{RunAs: s.RunAs})
}

// secretsFor gives secrets only to a step on the server itself.
func (r *rollout) secretsFor(ctx context.Context, step *Step, call stepCall) (map[string]any, error) {
	if !call.hasSecrets || !step.runsOn(call.target) {
		return nil, nil
	}
	return r.deployer.Secrets(ctx, r.Spec)
}

// request gives a step the server's plain inputs.
func (s Step) request(groupName string, call stepCall, action, label string, inputs []wire.Input, secrets map[string]any) (oneoff.Request, error) {
	request := oneoff.Request{
		ServerID: s.ServerID, Name: groupName + " " + s.Name, Action: action,
		Timeout: call.timeout, WhileMachineExists: action == wire.ActionDelete,
	}
	if s.runsOn(call.target) {
		request.ServerID, request.InstanceID = call.target.ServerID, call.target.InstanceID
		request.Secrets, request.PinnedKey = secrets, call.target.PinnedKey
	}
	source := s.source(request.Name)
	source.Inputs = inputs
	values := map[string]any{}
	for _, input := range inputs {
		values[input.Name], _ = jsonvalue.Decode(input.Value) // an input with no value has none here either
	}
	content, err := oneoff.Prepare(source, values, request.Secrets)
	request.Content = content.WithRunInput(deployment.InputLabel, label)
	return request, err
}

// notices returns what the machine had to say of a step, even of one that succeeded.
func (s Step) notices(outcome run.Outcome, content softwareconfig.Content) (notices []string) {
	if outcome.Result == nil {
		return nil
	}
	hide := run.ContentMask(content).Text
	for _, notice := range outcome.Result.Notices {
		notices = append(notices, s.Name+": "+terminal.Printable(hide(notice)))
	}
	return notices
}

func explainStep(outcome run.Outcome, content softwareconfig.Content) string {
	text := terminal.Printable(outcome.Reason)
	if outcome.Result == nil || outcome.Ending != run.Failed {
		return text
	}
	hide := run.ContentMask(content).Stream
	stream, lines := "stderr", run.LastLines(hide(outcome.Result.Stderr))
	if lines == "" {
		stream, lines = "stdout", run.LastLines(hide(outcome.Result.Stdout))
	}
	if lines == "" {
		return text
	}
	return fmt.Sprintf("%s\n\nLast lines of %s:\n%s", text, stream, terminal.Indent(lines))
}
