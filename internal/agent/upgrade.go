//go:build linux

package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	upgradeFile    = "upgrade.json"
	maxBinaryBytes = 64 << 20
	// maxTrialStarts is how often a new agent may start without reporting before the old one comes back.
	maxTrialStarts = 3
	// unreportedFailures is how many transient failures in a row are retried at once, and left out of the status.
	unreportedFailures  = 2
	firstUpgradeRetry   = 30 * time.Second
	longestUpgradeRetry = time.Hour
)

// upgrader replaces the agent's own binary.
type upgrader struct {
	options  Options
	client   *web.Client
	recorder *activityRecorder
	// path and running are the binary's place and digest.
	path, running string
	state         upgradeState
	// offeredAt is the URL in the last document that asked for an upgrade.
	offeredAt string
}

// upgradeState is the content of upgradeFile, which the agents before and after an upgrade both read.
type upgradeState struct {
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

func newUpgrader(options Options, client *web.Client, recorder *activityRecorder) *upgrader {
	u := &upgrader{options: options, client: client, recorder: recorder}
	u.path, _ = os.Executable() // without /proc, install says so
	if file, err := os.Open("/proc/self/exe"); err == nil {
		digest := sha256.New()
		if _, err := io.Copy(digest, file); err == nil {
			u.running = fmt.Sprintf("%x", digest.Sum(nil))
		}
		_ = file.Close()
	}
	_ = journal.ReadJSON(options.statePath(upgradeFile), &u.state) // most agents have never upgraded
	return u
}

func (u *upgrader) previous() string { return u.path + ".previous" }

func (u *upgrader) store(state upgradeState) error {
	state.Format = journal.Format
	u.state = state
	return journal.WriteJSON(u.options.statePath(upgradeFile), state)
}

// reviewTrial counts the starts of a new agent, and goes back to the old one if it keeps dying.
func (u *upgrader) reviewTrial() {
	if u.state.Trial == "" || u.state.Trial != u.running {
		return
	}
	if u.state.Starts++; u.state.Starts <= maxTrialStarts {
		_ = u.store(u.state) // at worst it gets another start
		return
	}
	u.fail(u.running, fmt.Errorf("the new agent started %d times without reporting", maxTrialStarts))
	err := os.Rename(u.previous(), u.path)
	if err == nil {
		err = u.exec()
	}
	u.options.Log.Error("cannot go back to the old agent", "error", err)
}

// confirm removes the old binary after an upgrade. Call it once this agent has polled and sent its status.
func (u *upgrader) confirm() {
	if u.state.Trial != "" && u.state.Trial == u.running && u.store(upgradeState{}) == nil {
		_ = os.Remove(u.previous())
	}
}

// consider installs the wanted agent, unless that is the running one or a retry is not due.
// If it succeeds it does not return, as the new agent takes over the process.
func (u *upgrader) consider(ctx context.Context, wanted *wire.Upgrade) {
	if wanted == nil || strings.EqualFold(wanted.SHA256, u.running) {
		if u.state.Failed != "" {
			_ = u.store(upgradeState{})
		}
		u.recorder.setProblem("upgrade", nil)
		return
	}
	corrected := u.offeredAt != "" && u.offeredAt != wanted.URL
	if u.offeredAt = wanted.URL; corrected || wanted.SHA256 != u.state.Failed || !time.Now().Before(u.state.RetryAt) {
		if err := u.install(ctx, *wanted); ctx.Err() == nil {
			u.fail(wanted.SHA256, err)
		}
	}
	if u.state.Error != "" {
		u.recorder.setProblem("upgrade", errors.New(u.state.Error))
	}
}

// fail records a failed upgrade, and when to try again.
func (u *upgrader) fail(digest string, err error) {
	state := upgradeState{Failed: digest, Error: err.Error(), Failures: 1}
	if u.state.Failed == digest {
		state.Failures += u.state.Failures
	}
	pause := min(firstUpgradeRetry<<min(state.Failures-1, 10), longestUpgradeRetry)
	if _, transient := errors.AsType[transientError](err); transient && state.Failures <= unreportedFailures {
		state.Error, pause = "", time.Second
	}
	state.RetryAt = time.Now().Add(pause).UTC()
	_ = u.store(state) // if this fails, the state is still in memory
}

func (u *upgrader) describe(status *wire.Status) {
	if status.UpgradeError, status.FailedUpgrade = u.state.Error, ""; u.state.Error != "" {
		status.FailedUpgrade = u.state.Failed
	}
}

// install downloads, checks and executes the new agent. It returns only if it fails, with the old binary in place.
func (u *upgrader) install(ctx context.Context, wanted wire.Upgrade) error {
	if u.path == "" || u.running == "" {
		return errors.New("the agent cannot find its own binary, as /proc is not mounted")
	}
	candidate := u.path + ".new"
	defer func() { _ = os.Remove(candidate) }()
	if err := u.download(ctx, wanted, candidate); err != nil {
		return err
	}
	if err := checkBinary(ctx, candidate); err != nil {
		return err
	}
	trial := u.state
	trial.Trial, trial.Starts = strings.ToLower(wanted.SHA256), 0
	_ = os.Remove(u.previous())
	if err := errors.Join(os.Link(u.path, u.previous()), u.store(trial)); err != nil {
		return fmt.Errorf("keeping the old agent: %w", err)
	}
	if err := os.Rename(candidate, u.path); err != nil {
		return fmt.Errorf("replacing the agent: %w", err)
	}
	u.options.Log.Info("upgrading", "sha256", wanted.SHA256)
	err := fmt.Errorf("starting the new agent: %w", u.exec())
	return errors.Join(err, os.Rename(u.previous(), u.path))
}

func (u *upgrader) exec() error {
	if err := journal.SyncDir(filepath.Dir(u.path)); err != nil {
		return err
	}
	return syscall.Exec(u.path, os.Args, os.Environ())
}

func (u *upgrader) download(ctx context.Context, wanted wire.Upgrade, path string) error {
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return fmt.Errorf("storing the new agent: %w", err)
	}
	digest := sha256.New()
	_, err = u.client.Stream(ctx, web.Request{Method: http.MethodGet, URL: wanted.URL, Limit: maxBinaryBytes}, io.MultiWriter(file, digest))
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return transientError{fmt.Errorf("downloading the new agent: %w", err)}
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); !strings.EqualFold(got, wanted.SHA256) {
		return fmt.Errorf("the download has the digest %s, not %s", got, wanted.SHA256)
	}
	return nil
}
