package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/project"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// completionTimeout is how long a press of Tab may wait for the cloud.
const completionTimeout = 5 * time.Second

// app is what every command has: the streams, the global flags, and the project.
type app struct {
	stdout, stderr io.Writer
	cloudName      string
	debug          bool
	reason         string
	// project is nil until signIn, unless a test has set it.
	project *project.Project
}

// signIn returns the project that the flags and the environment lead to.
func (a *app) signIn(ctx context.Context) (*project.Project, error) {
	if a.project != nil {
		return a.project, nil
	}
	reason, err := history.Reason(a.reason)
	if err != nil {
		return nil, err
	}
	opened := project.Open(project.Settings{
		Reason: reason, KeepAddresses: true,
		Cloud: openstack.Options{Cloud: a.cloudName, MaxRetries: openstack.DefaultMaxRetries, UserAgent: "heatctl/" + version},
	})
	if _, err := opened.Cloud.Scope(ctx); err != nil {
		return nil, fmt.Errorf("cannot sign in to OpenStack: %w", err)
	}
	a.project = opened
	return opened, nil
}

// selectNodes signs in, and returns the nodes that an optional NODES argument stands for: without one, all of them.
// If some cannot be read, the others come with the error.
func (a *app) selectNodes(ctx context.Context, args []string) (*project.Project, []*node.Node, error) {
	opened, err := a.signIn(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		nodes, err := opened.Nodes.List(ctx)
		return opened, nodes, err
	}
	nodes, err := opened.Nodes.Select(ctx, args[0])
	return opened, nodes, err
}

// completeNodes is the ValidArgsFunction of a command whose first argument is NODE or NODES.
func (a *app) completeNodes(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	_, nodes, err := a.selectNodes(ctx, nil)
	if err != nil && len(nodes) == 0 {
		return nil, cobra.ShellCompDirectiveError
	}
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var completions []cobra.Completion
	for _, node := range nodes {
		completion := earlier + node.Name
		if strings.HasPrefix(completion, typed) && cell(node.Name) == node.Name {
			completions = append(completions, completion)
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) startLogging() {
	if !a.debug {
		return
	}
	write := func(_ context.Context, message string, fields ...map[string]any) {
		all := map[string]any{}
		for _, some := range fields {
			maps.Copy(all, some)
		}
		fmt.Fprintln(a.stderr, terminal.Printable(fmt.Sprintf("heatctl: %s %s %v", time.Now().Format("15:04:05.000"), message, all)))
	}
	logging.SendTo(logging.Sink{Debug: write, Info: write, Warn: write})
}

// isTerminal reports whether a person reads the stream as it is written.
func isTerminal(stream io.Writer) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
