package run

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Collect ends the run if its result has arrived, or if none can arrive any more. It needs a Mailbox.
func (r *Run) Collect(ctx context.Context) error {
	result, err := r.Channel.Result(ctx, *r.Mailbox)
	switch {
	case result != nil:
		return r.accept(ctx, *result)
	case err == nil && r.Record.Pending() && time.Now().After(r.Mailbox.Expires):
		return r.end(ctx, Outcome{Reason: "The run's signed URLs expired on " + r.Mailbox.Expires.Format(time.DateOnly) + ", before the server had answered"})
	}
	return err
}

func (r *Run) accept(ctx context.Context, result wire.Result) error {
	content, err := r.Record.Content(ctx)
	if err != nil {
		return err
	}
	return r.end(ctx, r.judge(r.showLastLines(ctx, result), content))
}

// showLastLines returns the result as it is to be recorded: without its lines, or a secret that the agent has missed.
func (r *Run) showLastLines(ctx context.Context, result wire.Result) wire.Result {
	if r.show != nil {
		r.show(ctx, result)
	}
	hide := despiteColours(r.secrets.Text)
	result.Lines, result.Stdout, result.Stderr = wire.Lines{}, hide(result.Stdout), hide(result.Stderr)
	return result
}

// judge does as Heat does: it drops undeclared outputs, and fails a run for its exit code or an error output.
func (r *Run) judge(result wire.Result, content softwareconfig.Content) Outcome {
	result.Outputs = maps.Clone(result.Outputs)
	// On RadosGW a machine can have any object of the project copied into its result. Its keys must not become outputs.
	anyOutputs := content.Extras().AnyOutputs && !result.LacksExitCode
	maps.DeleteFunc(result.Outputs, func(name string, _ json.RawMessage) bool {
		return !anyOutputs && !slices.ContainsFunc(content.Outputs, func(output wire.Output) bool { return output.Name == name })
	})
	result = result.Fit()
	hide := r.maskFor(content.Inputs).WithOutputs(&result, r.Sensitive).Text
	var faults []string
	if result.Reason != "" && result.ExitCode != 0 {
		faults = append(faults, hide(result.Reason))
	} else if result.ExitCode != 0 {
		faults = append(faults, fmt.Sprintf("Exited with code %d", result.ExitCode))
	}
	outputs := content.Outputs
	if anyOutputs {
		for _, name := range slices.Sorted(maps.Keys(result.Outputs)) {
			outputs = append(outputs, wire.Output{Name: name})
		}
	}
	if result.ExitCode != 0 && strings.Contains(result.Reason+result.Stderr, wire.ExtrasSuffix) {
		faults = []string{fmt.Sprintf("The machine's agent is too old for this run, and ran nothing. %s.", upgradeAdvice)}
	}
	for _, output := range outputs {
		value, present := result.Outputs[output.Name]
		if present && output.ErrorOutput {
			faults = append(faults, fmt.Sprintf("The error output %q was set: %s", output.Name, strings.TrimSpace(hide(wire.Text(value)))))
		}
	}
	if len(faults) == 0 {
		return Outcome{Ending: Succeeded, Reason: "Outputs received", Result: &result}
	}
	return Outcome{Ending: Failed, Reason: strings.Join(faults, "\n"), Result: &result}
}

// end records how the run ended, and then takes it out of the channel.
func (r *Run) end(ctx context.Context, outcome Outcome) error {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	err := r.store(ctx, outcome)
	if openstack.HasStatus(err, http.StatusForbidden) {
		return nil // a plan with read-only credentials still sees the result; an apply records it
	}
	if err != nil {
		return err
	}
	// The outcome is safe. What fails below is made good by the next run or the delete.
	answersCancel := outcome.Result != nil && (r.cancelled || outcome.Result.Outcome == wire.Cancelled)
	var tidying sync.WaitGroup
	if r.Mailbox != nil {
		tidying.Go(func() {
			LogFailure(ctx, "remove the run's objects", r.Channel.Clear(ctx, *r.Mailbox, answersCancel))
		})
	}
	if outcome.Result != nil && r.Channel.Abilities().Reports {
		tidying.Go(func() { LogFailure(ctx, "note the machine's instance", r.noteInstance(ctx)) })
	}
	r.Withdraw(ctx)
	tidying.Wait()
	return nil
}
