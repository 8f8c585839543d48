//go:build linux

// Package upgrade replaces the agent's own binary, and brings the old one back if the new one does not work.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	stateFile = "upgrade.json"
	// maxTrialStarts is how often a new agent may start without reporting before the old one comes back.
	maxTrialStarts = 3
	// unreportedFailures is how many transient failures in a row are retried at once, and left out of the status.
	unreportedFailures = 2
	firstRetry         = 30 * time.Second
	longestRetry       = time.Hour
)

// Upgrader is for the main loop alone.
type Upgrader struct {
	client    *web.Client
	recorder  *activity.Recorder
	log       *slog.Logger
	statePath string
	// path and running are the binary's place and digest.
	path, running string
	state         state
	// offeredAt is the URL in the last document that asked for an upgrade.
	offeredAt string
}

// state is the content of stateFile, which the agents before and after an upgrade both read.
type state struct {
	Format int `json:"format"`
	// Trial is the digest of a new agent that has not yet sent a status, and Starts is how often it has started.
	Trial  string `json:"trial,omitempty"`
	Starts int    `json:"starts,omitempty"`

	// Failed is the digest of the agent that could not be installed. Error is empty while the failures go unreported.
	Failed   string    `json:"failed,omitempty"`
	Error    string    `json:"error,omitempty"`
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
}

// transientError is a failure that may be the network's.
type transientError struct{ error }

// New reads how the last upgrade went.
func New(stateDir string, client *web.Client, recorder *activity.Recorder, log *slog.Logger) *Upgrader {
	u := &Upgrader{client: client, recorder: recorder, log: log, statePath: filepath.Join(stateDir, stateFile), running: runningDigest()}
	u.path, _ = os.Executable()                 // without /proc, install says so
	_ = journal.ReadJSON(u.statePath, &u.state) // most agents have never upgraded
	return u
}

// Running returns the SHA-256 of this agent, or nothing if /proc is not mounted.
func (u *Upgrader) Running() string { return u.running }

func (u *Upgrader) isOnTrial() bool { return u.state.Trial != "" && u.state.Trial == u.running }

func (u *Upgrader) save(next state) error {
	next.Format = journal.Format
	u.state = next
	return journal.WriteJSON(u.statePath, next)
}

// ReviewTrial counts the starts of a new agent, and goes back to the old one if it keeps dying.
func (u *Upgrader) ReviewTrial() {
	if !u.isOnTrial() {
		return
	}
	u.state.Starts++
	if u.state.Starts <= maxTrialStarts {
		_ = u.save(u.state) // at worst it gets another start
		return
	}
	u.fail(u.running, fmt.Errorf("the new agent started %d times without reporting", maxTrialStarts))
	err := os.Rename(u.previous(), u.path)
	if err == nil {
		err = u.exec()
	}
	u.log.Error("cannot go back to the old agent", "error", err)
}

// Confirm removes the old binary after an upgrade. Call it once this agent has polled and sent its status.
func (u *Upgrader) Confirm() {
	if !u.isOnTrial() {
		return
	}
	if err := u.save(state{}); err == nil {
		_ = os.Remove(u.previous())
	}
}

// Consider installs the offered agent, unless that is the running one or a retry is not due.
// If it succeeds it does not return, as the new agent takes over the process.
func (u *Upgrader) Consider(ctx context.Context, offer *wire.Upgrade) {
	if offer == nil || strings.EqualFold(offer.SHA256, u.running) {
		if u.state.Failed != "" {
			_ = u.save(state{})
		}
		u.recorder.SetProblem("upgrade", nil)
		return
	}
	hasNewURL := u.offeredAt != "" && u.offeredAt != offer.URL
	u.offeredAt = offer.URL
	failedLately := offer.SHA256 == u.state.Failed && time.Now().Before(u.state.RetryAt)
	if hasNewURL || !failedLately {
		err := u.install(ctx, *offer)
		if ctx.Err() == nil {
			u.fail(offer.SHA256, err)
		}
	}
	if u.state.Error != "" {
		u.recorder.SetProblem("upgrade", errors.New(u.state.Error))
	}
}

// fail records a failed upgrade, and when to try again.
func (u *Upgrader) fail(digest string, err error) {
	next := state{Failed: digest, Error: err.Error(), Failures: 1}
	if u.state.Failed == digest {
		next.Failures += u.state.Failures
	}
	pause := min(firstRetry<<min(next.Failures-1, 10), longestRetry)
	_, transient := errors.AsType[transientError](err)
	if transient && next.Failures <= unreportedFailures {
		next.Error = ""
		pause = time.Second
	}
	next.RetryAt = time.Now().Add(pause).UTC()
	_ = u.save(next) // if this fails, the state is still in memory
}

// Describe puts a failed upgrade in a Status, or takes it out.
func (u *Upgrader) Describe(current *wire.Status) {
	current.UpgradeError = u.state.Error
	current.FailedUpgrade = ""
	if u.state.Error != "" {
		current.FailedUpgrade = u.state.Failed
	}
}
