package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/oncall"
)

// mostReportedRunes limits a cell whose text comes from a machine, so that one node cannot stretch the whole table.
const mostReportedRunes = 60

const nodesHelp = `Show each node's last report, its agent, how its first boot went, what is running there, and the deployments that have
failed or drifted. It shows what the machines last reported, and sends them nothing. A healthy agent reports every 5 minutes.`

func newNodesCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "nodes [NODES]",
		Short:             "Show how the nodes are doing",
		Long:              nodesHelp,
		Example:           "  heatctl nodes\n  heatctl nodes 'web-*,db' --format json",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeNodes,
	}
	format := addFormatFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		opened, nodes, unread := a.selectNodes(command.Context(), args)
		if unread != nil && len(nodes) == 0 {
			return unread
		}
		viewer := oncall.Viewer{Nodes: opened.Nodes, Deployer: opened.Deployer}
		overviews, err := viewer.Overviews(command.Context(), nodes)
		if err != nil {
			return err
		}
		header := []string{"NAME", "LAST REPORT", "AGENT", "FIRST BOOT", "RUNNING", "FAILED", "DRIFTED"}
		err = printList(a.stdout, *format, overviews, header, nodeRow)
		return errors.Join(err, unread)
	}
	return command
}

func nodeRow(overview oncall.Overview) []string {
	agent := overview.Agent
	if overview.AgentError != "" {
		agent += " (" + overview.AgentError + ")"
	}
	running := shorten(strings.Join(overview.Running, ", "))
	if len(overview.Waiting) > 0 {
		running += fmt.Sprintf(" (%d waiting)", len(overview.Waiting))
	}
	failed := slices.Clone(overview.Failed)
	for _, name := range overview.RolledBack {
		if !slices.Contains(overview.Failed, name) {
			failed = append(failed, name+" (rolled back)")
		}
	}
	return []string{
		overview.Name, lastReport(overview), shorten(agent), shorten(overview.FirstBoot),
		running, strings.Join(failed, ", "), strings.Join(overview.Drifted, ", "),
	}
}

func lastReport(overview oncall.Overview) string {
	switch {
	case overview.LastReport == nil:
		return "never"
	case overview.Silent:
		return roughly(overview.Age) + " ago (silent)"
	}
	return roughly(overview.Age) + " ago"
}

// roughly gives a duration in one unit.
func roughly(duration time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case duration < 2*time.Minute:
		return fmt.Sprintf("%ds", max(duration, 0)/time.Second)
	case duration < 2*time.Hour:
		return fmt.Sprintf("%dm", duration/time.Minute)
	case duration < 2*day:
		return fmt.Sprintf("%dh", duration/time.Hour)
	}
	return fmt.Sprintf("%dd", duration/day)
}

func shorten(text string) string {
	runes := []rune(text)
	if len(runes) <= mostReportedRunes {
		return text
	}
	return string(runes[:mostReportedRunes]) + "..."
}
