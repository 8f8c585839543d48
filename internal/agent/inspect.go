//go:build linux

package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
)

// shownRuns is how many finished runs the status lists.
const shownRuns = 10

// ErrNotRunning is PrintStatus's error when no agent holds the state directory.
var ErrNotRunning = errors.New("the agent is not running")

// PrintStatus says what the agent of a state directory is doing, and what keeps it from doing more.
func PrintStatus(out io.Writer, stateDir string) error {
	records, err := history(stateDir)
	if err != nil {
		return err
	}
	var seen activity
	_ = journal.ReadJSON(filepath.Join(stateDir, activityFile), &seen) // without it, the runs are still listed
	running := journal.InUse(stateDir)

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		if cells[len(cells)-1] != "" {
			_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Flush reports it
		}
	}
	if running {
		row("Agent:", fmt.Sprintf("running since %s (version %s, pid %d)", stamp(seen.StartedAt), seen.Version, seen.PID))
	} else {
		row("Agent:", "not running")
	}
	row("Config:", seen.Config)
	row("Collectors:", strings.Join(seen.Collectors, ", "))
	row("Node:", seen.NodeID)
	row("Install id:", seen.InstallID)
	if _, failing := seen.Problems["poll"]; running && !failing && !seen.PolledAt.IsZero() {
		row("Polling:", "works")
	} else if !seen.PolledAt.IsZero() {
		row("Polling:", "last worked at about "+stamp(seen.PolledAt))
	}
	for _, topic := range slices.Sorted(maps.Keys(seen.Problems)) {
		row("Problem:", fmt.Sprintf("%s, since %s: %s", topic, stamp(seen.Problems[topic].Since), oneLine(seen.Problems[topic].Text)))
	}
	for _, line := range seen.Drift {
		row("Drift:", oneLine(line))
	}
	for _, run := range seen.Waiting {
		if run.Why != "" {
			row("Skipped:", oneLine(run.Name+": "+run.Why))
		} else if !slices.ContainsFunc(records, func(record journal.Record) bool { return record.ID == run.ID }) {
			row("Waiting:", oneLine(run.Name))
		}
	}
	if len(records) == 0 {
		row("Runs:", "none so far")
	} else {
		row("\nSTARTED", "NAME", "ACTION", "ID", "STATE")
	}
	for i, record := range records {
		if record.Phase != journal.Done || i >= len(records)-shownRuns {
			row(stamp(record.StartedAt), oneLine(record.Name), oneLine(record.Action), oneLine(record.ID), describeRecord(record, running))
		}
	}
	if err := table.Flush(); err != nil || running {
		return err
	}
	return ErrNotRunning
}

// PrintLog writes to out the output of the latest run with a name or id, or of the latest of all, and to notes how it went.
func PrintLog(out, notes io.Writer, stateDir, name string) error {
	records, err := history(stateDir)
	if err != nil {
		return err
	}
	var names []string
	for _, record := range slices.Backward(records) {
		if name != "" && record.Name != name && record.ID != name {
			if !slices.Contains(names, record.Name) && record.Name != "" && len(names) < shownRuns {
				names = append(names, record.Name)
			}
			continue
		}
		data, err := readLog(stateDir, record.ID)
		state := describeRecord(record, journal.InUse(stateDir))
		if errors.Is(err, fs.ErrNotExist) {
			state += "; no log is kept"
		} else if err != nil {
			return err
		} else if len(data) > maxLogBytes {
			state += "; a log this long may have lost its start"
		}
		if _, err := out.Write(data); err != nil {
			return err
		}
		_, err = fmt.Fprintf(notes, "-- %s (%s), started %s: %s\n", record.Name, record.ID, stamp(record.StartedAt), state)
		return err
	}
	if len(records) == 0 {
		return errors.New("nothing has run yet")
	}
	return fmt.Errorf("no run has the name or id %q; the latest are: %s", name, strings.Join(names, ", "))
}

func history(stateDir string) ([]journal.Record, error) {
	if _, err := os.Stat(stateDir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no agent has used %s; run this as the agent's user, or pass --state-dir", stateDir)
	}
	records, err := journal.History(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return records, err
}

func describeRecord(record journal.Record, agentRunning bool) string {
	switch {
	case record.Phase == journal.Running && agentRunning:
		return "running"
	case record.Phase == journal.Running:
		return "interrupted; the agent will report that when it starts"
	case record.Phase == journal.Rebooting:
		return fmt.Sprintf("goes on after reboot %d", record.Reboots)
	case record.Adopted:
		return "run by the stock agent"
	case record.Result == nil && record.Phase == journal.Done:
		return "ended, but its record is damaged or did not fit on the disk"
	case record.Result == nil:
		return "started, but its record is damaged"
	}
	text := describeResult(record)
	if record.Result.Reason != "" {
		text += fmt.Sprintf(": %.300s", oneLine(record.Result.Reason))
	}
	if record.Phase == journal.Unsent || record.Undelivered != "" {
		text += "; result not delivered: " + cmp.Or(record.Undelivered, "still trying")
	}
	return text
}

func stamp(moment time.Time) string {
	if moment.IsZero() {
		return "unknown"
	}
	return moment.UTC().Format(time.RFC3339)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
