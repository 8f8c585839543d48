package deployment

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// RunError is a run that ended badly. Its text names the deployment and the server, and says why.
type RunError struct{ text string }

func (e *RunError) Error() string { return e.text }

func (t *tracked) failure(ctx context.Context) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	text := t.explain(t.server().Name(ctx), t.run().InputMask(ctx))
	if failure := t.cloudInitFailure(ctx); failure != "" {
		text += "\n\nBefore the run, " + failure
	}
	return &RunError{text}
}

// cloudInitFailure describes a failure of cloud-init on the machine that gave the latest result.
func (t *tracked) cloudInitFailure(ctx context.Context) string {
	if result := t.result(); result != nil {
		return t.run().CloudInitFailure(ctx, result.InstallID)
	}
	return ""
}

// shellTrace matches a command as `set -x` prints it.
var shellTrace = regexp.MustCompile(`(?m)^\++ `)

func (t *tracked) explain(server string, hideInputs func(string) string) string {
	view := t.view()
	text := fmt.Sprintf("%s of deployment %q failed on %s", view.Action, view.Name, server)
	result := view.Result
	if result == nil || t.ending == run.TimedOut { // the reason says it all
		return fmt.Sprintf("%s.\n\n%s\n\nDeployment ID: %s", text, view.Reason, view.ID)
	}
	outcome, stream := t.result().Outcome, "stderr"
	if outcome == "" { // otherwise nothing exited, and the code is only there for Heat
		text += fmt.Sprintf(" with exit code %d", result.ExitCode)
	} else if outcome == wire.Interrupted && result.Stdout == "" {
		stream = "its output" // the agent's log, which has both streams, is all that is left of the run
	}
	text += "."
	if view.Reason != fmt.Sprintf("Exited with code %d", result.ExitCode) {
		text += "\n\n" + terminal.Indent(terminal.Printable(view.Reason))
	}
	if hasUnwritten(t.result(), t.record.Sensitive) && shellTrace.MatchString(result.Stderr+"\n"+result.Stdout) {
		text += "\n\nIts output is not shown, as it has a shell trace, and a sensitive output was not written and so cannot be masked. " +
			"Remove `set -x`, or read the run's log on the machine."
	} else if stderr := run.LastLines(hideInputs(result.Stderr)); stderr != "" {
		text += "\n\nLast lines of " + stream + ":\n" + terminal.Indent(stderr)
	} else if stdout := run.LastLines(hideInputs(result.Stdout)); stdout != "" {
		text += "\n\nNothing was written to stderr. Last lines of stdout:\n" + terminal.Indent(stdout)
	}
	return text + "\n\nDeployment ID: " + view.ID
}

// unwrittenOutputs names the declared outputs that a successful run left out, which is most often a misspelling.
func (t *tracked) unwrittenOutputs(ctx context.Context) string {
	result := t.result()
	deployed, err := t.Content(ctx)
	if result == nil || err != nil {
		return ""
	}
	var names []string
	for _, output := range deployed.Outputs {
		if _, written := result.Outputs[output.Name]; !written && !output.ErrorOutput {
			names = append(names, strconv.Quote(output.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%s succeeded, but did not write these declared outputs: %s. Check their spelling in the config. "+
		"Where an output has no value, write an empty one.", t.row.Action, strings.Join(names, ", "))
}
