package deployment

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// RunError is a run that ended badly. Its text names the deployment and the server, and says why.
type RunError struct{ text string }

func (e *RunError) Error() string { return e.text }

func (l *latestRun) failure(ctx context.Context) error {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	text := l.explain(ctx, l.server().Name(ctx))
	failure := l.cloudInitFailure(ctx)
	if failure != "" {
		text += "\n\nBefore the run, " + failure
	}
	return &RunError{text}
}

// cloudInitFailure describes a failure of cloud-init on the machine that gave the latest result.
func (l *latestRun) cloudInitFailure(ctx context.Context) string {
	result := l.keeper.Stored().Result()
	if result == nil {
		return ""
	}
	return l.run().CloudInitFailure(ctx, result.InstallID)
}

func (l *latestRun) explain(ctx context.Context, server string) string {
	return explainFailure(l.keeper.Stored(), l.ending, server, l.run().Mask(ctx).Stream)
}

// explainFailure says which run failed where, and why.
func explainFailure(stored records.Stored, ending run.Ending, server string, hideInputs func(string) string) string {
	deployed := view(stored)
	what := deployed.Action
	if deployed.RolledBack {
		what = "The rollback"
	}
	text := fmt.Sprintf("%s of deployment %q failed on %s", what, deployed.Name, server)
	footer := "\n\nDeployment ID: " + deployed.ID
	if deployed.Result == nil || ending == run.TimedOut { // the reason says it all
		return text + ".\n\n" + deployed.Reason + footer
	}
	exitCode := deployed.Result.ExitCode
	if stored.Result().Outcome == "" { // otherwise nothing exited, and the code is only there for Heat
		text += fmt.Sprintf(" with exit code %d", exitCode)
	}
	text += "."
	if deployed.Reason != fmt.Sprintf("Exited with code %d", exitCode) {
		text += "\n\n" + terminal.Indent(terminal.Printable(deployed.Reason))
	}
	return text + lastOutput(stored, *deployed.Result, hideInputs) + footer
}

// lastOutput returns a paragraph with the end of what a run printed, or "".
func lastOutput(stored records.Stored, masked Result, hideInputs func(string) string) string {
	if run.TracesUnwrittenOutput(stored.Result(), stored.Record.Sensitive) {
		return "\n\nIts output is not shown, as it has a shell trace, and a sensitive output was not written and so cannot be masked. " +
			"Remove `set -x`, or read the run's log on the machine."
	}
	stderr := run.LastLines(hideInputs(masked.Stderr))
	stdout := run.LastLines(hideInputs(masked.Stdout))
	// The agent's log, which has both streams, is all that is left of a run that was interrupted.
	fromLog := stored.Result().Outcome == wire.Interrupted && masked.Stdout == ""
	switch {
	case stderr != "" && fromLog:
		return "\n\nLast lines of its output:\n" + terminal.Indent(stderr)
	case stderr != "":
		return "\n\nLast lines of stderr:\n" + terminal.Indent(stderr)
	case stdout != "":
		return "\n\nNothing was written to stderr. Last lines of stdout:\n" + terminal.Indent(stdout)
	}
	return ""
}

// unwrittenOutputs names the declared outputs that a successful run left out, which is most often a misspelling.
func (l *latestRun) unwrittenOutputs(ctx context.Context) string {
	result := l.keeper.Stored().Result()
	deployed, err := l.Content(ctx)
	if result == nil || err != nil {
		return ""
	}
	var names []string
	for _, output := range deployed.Outputs {
		_, written := result.Outputs[output.Name]
		if !written && !output.ErrorOutput {
			names = append(names, strconv.Quote(output.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%s succeeded, but did not write these declared outputs: %s. Check their spelling in the config. "+
		"Where an output has no value, write an empty one.", l.keeper.Stored().Row.Action, strings.Join(names, ", "))
}
