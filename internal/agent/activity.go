//go:build linux

package agent

import (
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	activityFile = "activity.json"
	// pollRecordInterval keeps an idle agent from writing to disk on every poll.
	pollRecordInterval = time.Minute
)

// activity is the content of the activity file: what `heat-agent status` shows and cannot learn from the journal.
type activity struct {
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
	Waiting []waitingRun `json:"waiting,omitempty"`
	// Drift has a line for each difference from what a deployment's run left, with the deployment's name in front.
	Drift []string `json:"drift,omitempty"`
	// Problems says what is failing now, by topic.
	Problems map[string]problem `json:"problems,omitempty"`
}

type waitingRun struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Why is set if the run is not for this machine.
	Why string `json:"why,omitempty"`
}

type problem struct {
	Text     string    `json:"text"`
	Since    time.Time `json:"since"`
	loggedAt time.Time
}

// activityRecorder keeps the activity file current, and logs each change once.
type activityRecorder struct {
	path string
	log  *slog.Logger

	mu sync.Mutex
	activity
}

func newActivityRecorder(options Options, installID string) *activityRecorder {
	r := &activityRecorder{path: options.statePath(activityFile), log: options.Log, activity: activity{
		Format: journal.Format, PID: os.Getpid(), Version: options.Version, StartedAt: time.Now().UTC(),
		Config: options.ConfigPath, InstallID: installID, Problems: map[string]problem{},
	}}
	r.write()
	return r
}

// recordFailedStart lets `heat-agent status` say why no agent is running.
func recordFailedStart(options Options, err error) {
	if !journal.InUse(options.StateDir) && os.MkdirAll(options.StateDir, 0o700) == nil {
		r := newActivityRecorder(options, "")
		r.Problems["start"] = problem{Text: err.Error(), Since: r.StartedAt}
		r.write()
	}
}

// setProblem records what is failing on a topic, such as "poll". A nil error clears it.
func (r *activityRecorder) setProblem(topic string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	current, known := r.Problems[topic]
	switch {
	case err == nil && !known, err != nil && err.Error() == current.Text:
		return
	case err == nil:
		delete(r.Problems, topic)
		r.log.Info("problem is over", "topic", topic)
	default:
		if current.Text = err.Error(); !known {
			current.Since = time.Now().UTC()
		}
		if time.Since(current.loggedAt) > time.Minute { // some texts differ each time, by a port number
			current.loggedAt = time.Now()
			r.log.Warn("problem", "topic", topic, "error", current.Text)
		}
		r.Problems[topic] = current
	}
	r.write()
}

// polled records a poll, if the collectors have changed or the last record is old.
func (r *activityRecorder) polled(collectors []string, settings *wire.Settings, succeeded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := succeeded && time.Since(r.PolledAt) > pollRecordInterval
	if !due && slices.Equal(collectors, r.Collectors) {
		return
	}
	if r.Collectors = collectors; succeeded {
		r.PolledAt = time.Now().UTC()
	}
	if settings != nil {
		r.NodeID = settings.NodeID
	}
	r.write()
}

func (r *activityRecorder) setWaiting(waiting []waitingRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(waiting, r.Waiting) {
		return
	}
	for _, run := range waiting {
		if run.Why != "" && !slices.Contains(r.Waiting, run) {
			r.log.Warn("run skipped", "name", run.Name, "id", run.ID, "why", run.Why)
		}
	}
	r.Waiting = waiting
	r.write()
}

func (r *activityRecorder) setDrift(lines []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(lines, r.Drift) {
		r.Drift = lines
		r.log.Info("drift changed", "differences", len(lines)) // a line can hold a check's output
		r.write()
	}
}

// write neither syncs nor fails: the file is only for people to look at.
func (r *activityRecorder) write() {
	if data, err := wire.Marshal(r.activity); err == nil {
		_ = atomicfile.Write(r.path, data, atomicfile.Options{Suffix: ".tmp"})
	}
}
