package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

const rootHelp = `heatctl works on the nodes of an OpenStack project, without SSH or Terraform state.

It signs in as the provider does: with --os-cloud or OS_CLOUD and clouds.yaml, or with the OS_* variables.

A node is given by its name or id. NODES is a list of those or of patterns, with commas: 'web-*,db'.`

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:     "heatctl",
		Short:   "Work on OpenStack servers without SSH",
		Long:    rootHelp,
		Version: version,
		// execute prints errors, and a page of usage would bury them.
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRun: func(*cobra.Command, []string) { a.startLogging() },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(usageError)
	root.PersistentFlags().StringVar(&a.cloudName, "os-cloud", "", "the `NAME` of an entry of clouds.yaml (default: OS_CLOUD)")
	root.PersistentFlags().BoolVar(&a.debug, "debug", false, "log each request to standard error, without its secrets")
	root.AddCommand(
		newNodesCommand(a),
		newLogsCommand(a),
		newGetCommand(a),
		newHistoryCommand(a),
		newRunCommand(a),
	)
	return root
}

// usageError says where to read how a command is called.
func usageError(command *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'.", err, command.CommandPath()) //nolint:staticcheck // it ends in a sentence
}

// takes is a command's Args. Its error shows how the command is called.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(command, fmt.Errorf("usage: %s", command.UseLine()))
		}
		return nil
	}
}
