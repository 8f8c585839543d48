//go:build linux

// Package activity keeps the file that tells `heat-agent status` what the journal cannot: what the agent sees, and what is failing.
package activity

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	fileName = "activity.json"
	// pollRecordInterval keeps an idle agent from writing to disk on every poll.
	pollRecordInterval = time.Minute
	// logInterval limits how often a problem is logged, as some texts differ each time by a port number.
	logInterval = time.Minute
)

// Activity is the content of the file.
type Activity struct {
	Format     int       `json:"format"`
	PID        int       `json:"pid"`
	Version    string    `json:"version"`
	StartedAt  time.Time `json:"started_at"`
	Config     string    `json:"config,omitempty"`
	Collectors []string  `json:"collectors,omitempty"`
	NodeID     string    `json:"node_id,omitempty"`
	InstallID  string    `json:"install_id,omitempty"`
	PolledAt   time.Time `json:"polled_at,omitzero"`
	// Waiting lists the document's runs that had not started at the last poll.
	Waiting []WaitingRun `json:"waiting,omitempty"`
	// Drift has a line for each difference from what a deployment's run left, with the deployment's name in front.
	Drift []string `json:"drift,omitempty"`
	// Problems says what is failing now, by topic.
	Problems map[string]Problem `json:"problems,omitempty"`
}

// WaitingRun is a run of the document that has not started.
type WaitingRun struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Why is set if the run is not for this machine.
	Why string `json:"why,omitempty"`
}

// Problem is something that is failing.
type Problem struct {
	Text     string    `json:"text"`
	Since    time.Time `json:"since"`
	loggedAt time.Time
}

// Read returns what the agent of a state directory last recorded, or nothing if that cannot be read.
func Read(stateDir string) Activity {
	var recorded Activity
	_ = journal.ReadJSON(filepath.Join(stateDir, fileName), &recorded)
	return recorded
}

// Agent says which agent is recording.
type Agent struct {
	Version, ConfigPath, InstallID string
}

// Recorder keeps the file current, and logs each change once. It is safe for concurrent use.
type Recorder struct {
	path string
	log  *slog.Logger

	mu      sync.Mutex
	current Activity
}

// NewRecorder replaces what an earlier agent recorded.
func NewRecorder(stateDir string, log *slog.Logger, agent Agent) *Recorder {
	r := &Recorder{path: filepath.Join(stateDir, fileName), log: log, current: Activity{
		Format: journal.Format, PID: os.Getpid(), Version: agent.Version, StartedAt: time.Now().UTC(),
		Config: agent.ConfigPath, InstallID: agent.InstallID, Problems: map[string]Problem{},
	}}
	r.write()
	return r
}

// RecordFailedStart lets `heat-agent status` say why no agent is running.
func RecordFailedStart(stateDir string, agent Agent, failure error) {
	if journal.InUse(stateDir) {
		return
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return
	}
	silent := slog.New(slog.DiscardHandler) // the caller prints the failure
	NewRecorder(stateDir, silent, agent).SetProblem("start", failure)
}

// SetProblem records what is failing on a topic, such as "poll". A nil error clears it.
func (r *Recorder) SetProblem(topic string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	problem, known := r.current.Problems[topic]
	if err == nil {
		if known {
			delete(r.current.Problems, topic)
			r.log.Info("problem is over", "topic", topic)
			r.write()
		}
		return
	}
	if err.Error() == problem.Text {
		return
	}
	problem.Text = err.Error()
	if !known {
		problem.Since = time.Now().UTC()
	}
	if time.Since(problem.loggedAt) > logInterval {
		problem.loggedAt = time.Now()
		r.log.Warn("problem", "topic", topic, "error", problem.Text)
	}
	r.current.Problems[topic] = problem
	r.write()
}

// Polled records a poll, if the collectors have changed or the last record is old.
func (r *Recorder) Polled(collectors []string, settings *wire.Settings, succeeded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := succeeded && time.Since(r.current.PolledAt) > pollRecordInterval
	if !due && slices.Equal(collectors, r.current.Collectors) {
		return
	}
	r.current.Collectors = collectors
	if succeeded {
		r.current.PolledAt = time.Now().UTC()
	}
	if settings != nil {
		r.current.NodeID = settings.NodeID
	}
	r.write()
}

// SetWaiting records the runs that have not started.
func (r *Recorder) SetWaiting(waiting []WaitingRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(waiting, r.current.Waiting) {
		return
	}
	for _, run := range waiting {
		if run.Why != "" && !slices.Contains(r.current.Waiting, run) {
			r.log.Warn("run skipped", "name", run.Name, "id", run.ID, "why", run.Why)
		}
	}
	r.current.Waiting = waiting
	r.write()
}

// SetDrift records how the machine differs from what its runs left.
func (r *Recorder) SetDrift(lines []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(lines, r.current.Drift) {
		return
	}
	r.current.Drift = lines
	r.log.Info("drift changed", "differences", len(lines)) // a line can hold a check's output
	r.write()
}

// write neither syncs nor fails: the file is only for people to look at.
func (r *Recorder) write() {
	_ = atomicfile.Write(r.path, wire.Encode(r.current), atomicfile.Options{Suffix: ".tmp"})
}
