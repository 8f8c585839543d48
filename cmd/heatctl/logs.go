package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/oncall"
)

const logsHelp = `Show what a deployment's latest run has printed, whoever started it. Without DEPLOYMENT, which is a name or an id,
show the run that is going on, or else the node's latest.

Inputs and sensitive outputs are masked as in the run's own error. All that the run printed goes to standard output, and
how it stands to standard error. The exit code does not say how the run ended.`

func newLogsCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "logs NODE [DEPLOYMENT]",
		Short:             "Show the output of a node's latest run",
		Long:              logsHelp,
		Example:           "  heatctl logs web-1\n  heatctl logs web-1 shop --follow",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeNodes,
	}
	follow := command.Flags().BoolP("follow", "f", false, "go on until the run ends; Ctrl-C leaves it running")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		opened, err := a.signIn(ctx)
		if err != nil {
			return err
		}
		chosen, err := opened.Nodes.SelectOne(ctx, args[0])
		if err != nil {
			return err
		}
		var deployment string
		if len(args) > 1 {
			deployment = args[1]
		}
		viewer := oncall.Viewer{Nodes: opened.Nodes, Deployer: opened.Deployer}
		err = viewer.Logs(ctx, chosen, deployment, logScreen{a.stdout, a.stderr}, *follow)
		switch {
		case ctx.Err() != nil:
			return exitError{code: exitInterrupted}
		case isClosedPipe(err):
			return exitError{code: exitClosedPipe}
		}
		return err
	}
	return command
}

// logScreen keeps heatctl's own words out of the run's output.
type logScreen struct{ stdout, stderr io.Writer }

func (s logScreen) Note(text string) { fmt.Fprintln(s.stderr, "heatctl:", text) }

func (s logScreen) Lines(lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := fmt.Fprintln(s.stdout, strings.Join(lines, "\n"))
	return err
}
