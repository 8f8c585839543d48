package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
)

const defaultHistoryLimit = 100

const historyHelp = `Show who ran what on the nodes, when and why, and how it ended. The newest entry comes last.

Each deployment's run, rollback, step, heat_run, command and file read has an entry, for 90 days or until its node is
destroyed. The outcome "unknown" is a run that is going on, or whose end nobody has recorded.

A machine cannot change its history. Any member of the project can, or can remove it.`

// historyEntry is one object of --format json.
type historyEntry struct {
	Node   string `json:"node"`
	NodeID string `json:"node_id"`
	history.Entry
}

func newHistoryCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:               "history [NODES]",
		Short:             "Show who ran what on the nodes, and how it ended",
		Long:              historyHelp,
		Example:           "  heatctl history 'web-*' --since 2h\n  heatctl history --limit 0 --format json",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeNodes,
	}
	as := addFormatFlag(command)
	since := command.Flags().Duration("since", 0, "only what began within this `DURATION`, such as 30m or 48h")
	limit := command.Flags().Int("limit", defaultHistoryLimit, "show the newest `N` entries; 0 shows all")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *since < 0 || *limit < 0 {
			return usageError(command, errors.New("--since and --limit cannot be negative"))
		}
		opened, nodes, unread := a.selectNodes(command.Context(), args)
		if unread != nil && len(nodes) == 0 {
			return unread
		}
		var logs []history.Log
		for _, node := range nodes {
			logs = append(logs, opened.Nodes.History(node))
		}
		found, leftOut, err := history.Latest(command.Context(), logs, cmp.Or(*since, history.Kept), *limit)
		if err != nil {
			return fmt.Errorf("reading the history: %w", err)
		}
		var entries []historyEntry
		for _, one := range found {
			entries = append(entries, historyEntry{nodes[one.Log].Name, nodes[one.Log].ID, one.Entry})
		}
		if leftOut > 0 {
			fmt.Fprintf(a.stderr, "heatctl: showing the newest %d of %d entries; --limit 0 shows all\n", *limit, *limit+leftOut)
		}
		err = printList(a.stdout, *as, entries, []string{"TIME", "NODE", "USER", "WHAT", "DIGEST", "OUTCOME", "TOOK", "REASON"}, historyRow)
		return errors.Join(err, unread)
	}
	return command
}

func historyRow(entry historyEntry) []string {
	what := strings.Join([]string{string(entry.Kind), entry.Name, entry.Action}, " ")
	outcome := string(entry.Outcome)
	if entry.Outcome == history.Failed && entry.ExitCode != nil && *entry.ExitCode != 0 {
		outcome = fmt.Sprintf("failed (%d)", *entry.ExitCode)
	}
	took := ""
	if entry.Seconds != nil {
		took = time.Duration(*entry.Seconds * float64(time.Second)).Round(100 * time.Millisecond).String()
	}
	user := cmp.Or(entry.User.Name, entry.User.ID)
	return []string{entry.Time.UTC().Format(time.RFC3339), entry.Node, user, what, entry.Digest, outcome, took, entry.Reason}
}

// addReasonFlag is for a command that leaves an entry in the history. signIn checks the value.
func (a *app) addReasonFlag(command *cobra.Command) {
	usage := fmt.Sprintf("`TEXT` that says why, for the history, of at most %d characters (default: %s)", history.MaxReasonLength, history.ReasonVariable)
	command.Flags().StringVar(&a.reason, "reason", "", usage)
}
