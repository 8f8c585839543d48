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
	// pollNoteInterval keeps an idle agent from writing to disk on every poll.
	pollNoteInterval = time.Minute
)

// activity is what `heat-agent status` cannot learn from the journal.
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

// board keeps the activity file current, and logs each change once.
type board struct {
	path string
	log  *slog.Logger

	mu sync.Mutex
	activity
}

func newBoard(options Options, installID string) *board {
	b := &board{path: options.statePath(activityFile), log: options.Log, activity: activity{
		Format: journal.Format, PID: os.Getpid(), Version: options.Version, StartedAt: time.Now().UTC(),
		Config: options.ConfigPath, InstallID: installID, Problems: map[string]problem{},
	}}
	b.write()
	return b
}

// recordFailedStart lets `heat-agent status` say why no agent is running.
func recordFailedStart(options Options, err error) {
	if !journal.InUse(options.StateDir) && os.MkdirAll(options.StateDir, 0o700) == nil {
		b := newBoard(options, "")
		b.Problems["start"] = problem{Text: err.Error(), Since: b.StartedAt}
		b.write()
	}
}

// setProblem records a failure, or with nil that it is over.
func (b *board) setProblem(topic string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	current, known := b.Problems[topic]
	switch {
	case err == nil && !known, err != nil && err.Error() == current.Text:
		return
	case err == nil:
		delete(b.Problems, topic)
		b.log.Info("problem is over", "topic", topic)
	default:
		if current.Text = err.Error(); !known {
			current.Since = time.Now().UTC()
		}
		if time.Since(current.loggedAt) > time.Minute { // some texts differ each time, by a port number
			current.loggedAt = time.Now()
			b.log.Warn("problem", "topic", topic, "error", current.Text)
		}
		b.Problems[topic] = current
	}
	b.write()
}

func (b *board) polled(collectors []string, settings *wire.Settings, succeeded bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	due := succeeded && time.Since(b.PolledAt) > pollNoteInterval
	if !due && slices.Equal(collectors, b.Collectors) {
		return
	}
	if b.Collectors = collectors; succeeded {
		b.PolledAt = time.Now().UTC()
	}
	if settings != nil {
		b.NodeID = settings.NodeID
	}
	b.write()
}

func (b *board) setWaiting(waiting []waitingRun) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.Equal(waiting, b.Waiting) {
		return
	}
	for _, run := range waiting {
		if run.Why != "" && !slices.Contains(b.Waiting, run) {
			b.log.Warn("run skipped", "name", run.Name, "id", run.ID, "why", run.Why)
		}
	}
	b.Waiting = waiting
	b.write()
}

// write neither syncs nor fails: the file is only for people to look at.
func (b *board) write() {
	if data, err := wire.Marshal(b.activity); err == nil {
		_ = atomicfile.Write(b.path, data, atomicfile.Options{Suffix: ".tmp"})
	}
}
