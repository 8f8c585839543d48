//go:build linux

// Package inspect prints, for someone on the machine, what an agent is doing and what its runs have printed.
package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/results"
)

// shownRuns is how many finished runs the status lists.
const shownRuns = 10

// ErrNotRunning is PrintStatus's error when no agent holds the state directory.
var ErrNotRunning = errors.New("the agent is not running")

// table leaves out a row whose last cell is empty.
type table struct{ *tabwriter.Writer }

func (t table) row(cells ...string) {
	if cells[len(cells)-1] != "" {
		_, _ = fmt.Fprintln(t, strings.Join(cells, "\t")) // Flush reports it
	}
}

// PrintStatus says what the agent of a state directory is doing, and what keeps it from doing more.
func PrintStatus(out io.Writer, stateDir string) error {
	records, err := history(stateDir)
	if err != nil {
		return err
	}
	seen := activity.Read(stateDir)
	running := journal.InUse(stateDir)

	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.addAgent(seen, running)
	t.addWaiting(seen.Waiting, records)
	t.addRuns(records, running)
	if err := t.Flush(); err != nil {
		return err
	}
	if !running {
		return ErrNotRunning
	}
	return nil
}

func (t table) addAgent(seen activity.Activity, running bool) {
	if running {
		t.row("Agent:", fmt.Sprintf("running since %s (version %s, pid %d)", stamp(seen.StartedAt), seen.Version, seen.PID))
	} else {
		t.row("Agent:", "not running")
	}
	t.row("Config:", seen.Config)
	t.row("Collectors:", strings.Join(seen.Collectors, ", "))
	t.row("Node:", seen.NodeID)
	t.row("Install id:", seen.InstallID)
	hasPolled := !seen.PolledAt.IsZero()
	_, failing := seen.Problems["poll"]
	if hasPolled && running && !failing {
		t.row("Polling:", "works")
	} else if hasPolled {
		t.row("Polling:", "last worked at about "+stamp(seen.PolledAt))
	}
	for _, topic := range slices.Sorted(maps.Keys(seen.Problems)) {
		problem := seen.Problems[topic]
		t.row("Problem:", fmt.Sprintf("%s, since %s: %s", topic, stamp(problem.Since), output.OneLine(problem.Text)))
	}
	for _, line := range seen.Drift {
		t.row("Drift:", output.OneLine(line))
	}
}

func (t table) addWaiting(waiting []activity.WaitingRun, records []journal.Record) {
	for _, run := range waiting {
		started := slices.ContainsFunc(records, func(record journal.Record) bool { return record.ID == run.ID })
		if run.Why != "" {
			t.row("Skipped:", output.OneLine(run.Name+": "+run.Why))
		} else if !started {
			t.row("Waiting:", output.OneLine(run.Name))
		}
	}
}

func (t table) addRuns(records []journal.Record, agentRunning bool) {
	if len(records) == 0 {
		t.row("Runs:", "none so far")
		return
	}
	t.row("\nSTARTED", "NAME", "ACTION", "ID", "STATE")
	for i, record := range records {
		if record.Phase == journal.Done && i < len(records)-shownRuns {
			continue
		}
		t.row(stamp(record.StartedAt), output.OneLine(record.Name), output.OneLine(record.Action), output.OneLine(record.ID),
			describeRecord(record, agentRunning))
	}
}

// PrintLog writes to out the output of the latest run with a name or id, or of the latest of all, and to notes how it went.
func PrintLog(out, notes io.Writer, stateDir, name string) error {
	records, err := history(stateDir)
	if err != nil {
		return err
	}
	record, err := latestRun(records, name)
	if err != nil {
		return err
	}
	state := describeRecord(record, journal.InUse(stateDir))
	data, err := output.ReadLog(stateDir, record.ID)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		state += "; no log is kept"
	case err != nil:
		return err
	case len(data) > output.MaxLogBytes:
		state += "; a log this long may have lost its start"
	}
	if _, err := out.Write(data); err != nil {
		return err
	}
	_, err = fmt.Fprintf(notes, "-- %s (%s), started %s: %s\n", record.Name, record.ID, stamp(record.StartedAt), state)
	return err
}

func latestRun(records []journal.Record, name string) (journal.Record, error) {
	if len(records) == 0 {
		return journal.Record{}, errors.New("nothing has run yet")
	}
	var others []string
	for _, record := range slices.Backward(records) {
		if name == "" || record.Name == name || record.ID == name {
			return record, nil
		}
		if record.Name != "" && !slices.Contains(others, record.Name) && len(others) < shownRuns {
			others = append(others, record.Name)
		}
	}
	return journal.Record{}, fmt.Errorf("no run has the name or id %q; the latest are: %s", name, strings.Join(others, ", "))
}

func history(stateDir string) ([]journal.Record, error) {
	_, err := os.Stat(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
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
	text := results.Describe(record)
	if record.Result.Reason != "" {
		text += fmt.Sprintf(": %.300s", output.OneLine(record.Result.Reason))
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
