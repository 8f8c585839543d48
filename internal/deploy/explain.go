package deploy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	tailLines = 20
	tailBytes = 4000
)

// RunError is a run that ended badly. Its text names the deployment and the server, and says why.
type RunError struct{ text string }

func (e *RunError) Error() string { return e.text }

func (d *Deployer) failure(ctx context.Context, t *tracked) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	d.learnInputs(ctx, t)
	return &RunError{t.explain(t.server(ctx))}
}

func (t *tracked) explain(server string) string {
	view := t.view()
	text := fmt.Sprintf("%s of deployment %q failed on %s", view.Action, view.Name, server)
	result := view.Result
	if result == nil || strings.HasPrefix(view.Reason, timeoutPrefix) {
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
		text += "\n\n" + Indent(printable(view.Reason))
	}
	if stderr := lastLines(t.hideInputs(result.Stderr)); stderr != "" {
		text += "\n\nLast lines of " + stream + ":\n" + Indent(stderr)
	} else if stdout := lastLines(t.hideInputs(result.Stdout)); stdout != "" {
		text += "\n\nNothing was written to stderr. Last lines of stdout:\n" + Indent(stdout)
	}
	return text + "\n\nDeployment ID: " + view.ID
}

// server names the server as well as it can; a message must not fail for want of a name.
func (t *tracked) server(ctx context.Context) string {
	description, err := t.channel.Describe(ctx)
	if err != nil {
		description = "server"
	}
	return fmt.Sprintf("%s (%s)", description, t.row.ServerID)
}

const timeoutPrefix = "Timed out"

// timeoutReason says how far a run got.
func (t *tracked) timeoutReason(ctx context.Context, waited time.Duration, progress *wire.Progress, waitErr error) string {
	reason := fmt.Sprintf("%s after %s", timeoutPrefix, waited.Round(time.Second))
	switch {
	case progress != nil:
		reason += fmt.Sprintf(". The run started at %s on host %q, and had not ended.", progress.StartedAt.UTC().Format(time.RFC3339), progress.Hostname)
		if tail := t.tail(progress.Tail); tail != "" {
			reason += " It last printed:\n" + Indent(tail)
		} else {
			reason += " It had printed nothing."
		}
	case t.record.InStack || t.record.Run == nil:
		reason += ": no signal came. The stock agent does not report a start, so the run may or may not have begun. " +
			"Check that the server's agent runs, has a hook for the config's group, and can reach Swift."
	default:
		reason += ": the node never picked the run up. " + t.silence(ctx)
	}
	if troubled, ok := errors.AsType[*openstack.TroubledWaitError](waitErr); ok {
		reason += "\n\nThe last look for its result failed: " + troubled.LastFault.Error()
	}
	return reason
}

// silence says what is known about an agent that has not done what it was asked.
func (t *tracked) silence(ctx context.Context) string {
	status, err := t.channel.Status(ctx)
	if err != nil {
		return "Its status could not be read: " + err.Error()
	}
	if obstacle := t.obstacleIn(status); obstacle != "" {
		return obstacle
	}
	return fmt.Sprintf("The agent on host %q last reported at %s. Check that the machine is up and can reach Swift; `heat-agent status` there says more.",
		status.Hostname, status.Reported.UTC().Format(time.RFC3339))
}

// obstacleIn returns what a status, or the lack of one, gives as the cause of a run not starting.
func (t *tracked) obstacleIn(status *node.Status) string {
	if status == nil {
		return "No agent has ever reported. Check that the machine booted with the node's user_data, that cloud-init has finished there, and that it can reach Swift."
	}
	seen := "at " + status.Reported.UTC().Format(time.RFC3339)
	host := fmt.Sprintf("The agent on host %q", status.Hostname)
	switch {
	case status.BootError != "":
		return fmt.Sprintf("The boot script reported %s: %s.", seen, printable(status.BootError))
	case !t.isOwnMachine(status):
		return fmt.Sprintf("%s has the instance id %q, but instance_id is %q, so it runs nothing of this deployment.", host, status.InstanceID, t.record.InstanceID)
	case status.Running != "" && isFresh(status):
		return fmt.Sprintf("%s was busy with %q %s, and takes one run at a time.", host, status.Running, seen)
	}
	return ""
}

// unwrittenOutputs names the declared outputs that a successful run left out, which is most often a misspelling.
func (d *Deployer) unwrittenOutputs(ctx context.Context, t *tracked) string {
	result := t.result()
	derived, err := d.config(ctx, t.row.ConfigID)
	if result == nil || err != nil {
		return ""
	}
	var names []string
	for _, output := range derived.Outputs {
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

func isFresh(status *node.Status) bool {
	return status.Age < wire.StatusInterval+time.Minute
}

// tail returns the end of an unfinished run's output. Sensitive outputs are not known yet, so they cannot be masked in it.
func (t *tracked) tail(output string) string {
	if len(t.record.Sensitive) > 0 && output != "" {
		return "(not shown, as the config has sensitive outputs)"
	}
	return lastLines(t.hideInputs(output))
}

func lastLines(text string) string {
	if rest, cut := strings.CutPrefix(text, wire.CutNotice); cut { // half a line may hold half a value, which no mask matches
		if _, whole, found := strings.Cut(rest, "\n"); found && whole != "" {
			text = wire.CutNotice + whole
		}
	}
	text = strings.TrimRight(text, " \r\n\t")
	lines := strings.Split(printable(text[max(0, len(text)-tailBytes):]), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

var terminalEscape = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// printable keeps a machine's output from steering the user's terminal.
func printable(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(terminalEscape.ReplaceAllString(strings.ToValidUTF8(text, ""), ""))
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Indent keeps Terraform from wrapping the lines.
func Indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
