package deployment

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// latestRun is a deployment's latest run, whoever started it. It is that run's run.Record and run.Observer.
type latestRun struct {
	keeper  records.Keeper
	project records.Project
	rows    *rowFinder
	// began is when the caller's timeout started to count.
	began time.Time

	// ending is how the run ended, if this process saw that. notices are those of all the runs that it saw end.
	ending  run.Ending
	notices []string
	// obstacle is what last kept a node from taking the run, if the node has said.
	obstacle string
	// seenRunning means that the machine has reported a run's start to this process.
	seenRunning bool
	// ended, if set, hears of a run's end before that is recorded.
	ended func(run.Outcome)
}

func (d *Deployer) latestRun(keeper records.Keeper, began time.Time) *latestRun {
	return &latestRun{keeper: keeper, project: d.project, rows: d.rows, began: began}
}

func (l *latestRun) server() run.Server {
	stored := l.keeper.Stored()
	return run.Server{Channel: l.keeper.Channel(), ServerID: stored.Row.ServerID, InstanceID: stored.Record.InstanceID}
}

func (l *latestRun) run() *run.Run {
	stored := l.keeper.Stored()
	return &run.Run{
		Server: l.server(), Record: l, InputValues: stored.Values(), Sensitive: stored.Record.Sensitive,
		ID: stored.RunID(), Mailbox: stored.Record.Run, KeyFingerprint: stored.Record.KeyFingerprint,
	}
}

// collect records the run's result if it has arrived. It does so even after Heat has picked it up, since Heat keeps
// an earlier run's outputs and drops what it does not know.
func (l *latestRun) collect(ctx context.Context) error {
	stored := l.keeper.Stored()
	if stored.Record.Run == nil && stored.Pending() {
		_, err := l.pickUp(ctx)
		return err
	}
	if stored.ResultRecorded() {
		return nil
	}
	return l.run().Collect(ctx)
}

// pickUp has Heat look for the result of a run that another tool started, since only Heat knows where that is.
// It reports whether the deployment still has that run.
func (l *latestRun) pickUp(ctx context.Context) (found bool, err error) {
	before := l.keeper.Stored().Row
	row, err := l.project.Heat.PickUpSignal(ctx, before.ID)
	if err != nil || row.ConfigID != before.ConfigID {
		return false, openstack.IgnoreNotFound(err)
	}
	l.keeper.SetRow(row)
	if !l.Pending() {
		l.run().Unpublish(ctx)
	}
	return true, nil
}

// follow returns once the run has ended; see run.Follow.
func (l *latestRun) follow(ctx context.Context, watch run.Watch) error {
	watch.Observer = l
	watch.Since = l.began
	if err := l.run().Follow(ctx, watch); err != nil {
		return err
	}
	return l.hideIfUnanswered(ctx)
}

// followDelete does not wait for a server or a machine that is gone.
func (l *latestRun) followDelete(ctx context.Context) error {
	err := l.collect(ctx)
	if err != nil || !l.Pending() {
		return err
	}
	if _, err := l.keeper.Channel().Describe(ctx); err != nil {
		return err
	}
	return l.follow(ctx, run.Watch{WhileMachineExists: true})
}

// supersede makes way for a new run. It waits for one that has started, and withdraws one that has not.
func (l *latestRun) supersede(ctx context.Context) error {
	err := l.collect(ctx)
	if err != nil || !l.Pending() {
		return err
	}
	deliverable, err := l.keeper.Deliverable(ctx)
	if err != nil {
		return err
	}
	if !deliverable {
		return l.cancel(ctx, "Withdrawn, as it could not be delivered")
	}
	started, err := l.mayHaveStarted(ctx)
	if err != nil {
		return err
	}
	if !started {
		return l.cancel(ctx, "Withdrawn for a newer run")
	}
	if err := l.follow(ctx, run.Watch{}); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the previous run used up the time, so the new one was not started: %w", l.failure(ctx))
	}
	return nil
}

func (l *latestRun) mayHaveStarted(ctx context.Context) (bool, error) {
	way := l.keeper.Channel()
	box := l.keeper.Stored().Record.Run
	if box == nil || !way.Abilities().Reports {
		return true, nil
	}
	progress, err := way.Progress(ctx, *box)
	return progress != nil, err
}

// abort ends the run of a deployment that is being destroyed.
func (l *latestRun) abort(ctx context.Context) error {
	err := l.collect(ctx)
	if err != nil || !l.Pending() {
		return err
	}
	return l.cancel(ctx, "Cancelled, as the deployment is being destroyed")
}

func (l *latestRun) cancel(ctx context.Context, reason string) error {
	if err := l.run().Cancel(ctx, reason); err != nil {
		return err
	}
	return l.hideIfUnanswered(ctx)
}

// hideIfUnanswered keeps a run that was cancelled with no answer from starting later.
func (l *latestRun) hideIfUnanswered(ctx context.Context) error {
	stored := l.keeper.Stored()
	cancelled := l.ending == run.Cancelled || l.ending == run.TimedOut
	if !cancelled || stored.Record.Run == nil || stored.Result() != nil {
		return nil
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	err := l.keeper.HideRun(ctx)
	if err != nil && !openstack.IsLimit(err) { // the run's URLs are revoked, and a quota must not hold up a destroy
		return fmt.Errorf("%s\n\nThe run could not be cancelled, and may go on: %w", stored.Row.StatusReason, err)
	}
	run.LogFailure(ctx, "take the run out of the server's metadata", err)
	return nil
}

func (l *latestRun) Pending() bool { return l.keeper.Stored().Pending() }

func (l *latestRun) Content(ctx context.Context) (softwareconfig.Content, error) {
	derived, err := l.project.Configs.Get(ctx, l.keeper.Stored().Row.ConfigID)
	return softwareconfig.Restore(derived), err
}

func (l *latestRun) Reload(ctx context.Context) error {
	before := l.keeper.Stored()
	if before.Record.Run == nil {
		found, err := l.pickUp(ctx)
		if found || err != nil {
			return err
		}
	}
	row, _, err := l.rows.find(ctx, Ref{ID: before.Row.ID, ServerID: before.Row.ServerID})
	if errors.Is(err, ErrGone) {
		return fmt.Errorf("deployment %q was deleted while its run was pending: %w", before.Record.Name, err)
	}
	if err != nil {
		return err
	}
	record, _ := records.Parse(row)
	otherRunID := !before.External && record != nil && record.RunID != before.Record.RunID
	if otherRunID || row.ConfigID != before.Row.ConfigID {
		return fmt.Errorf("something else started another run of deployment %q; is it in two states?", before.Record.Name)
	}
	l.keeper.SetRow(row)
	if l.Pending() {
		return nil
	}
	if err := l.collect(ctx); err != nil {
		return err
	}
	if !l.keeper.Stored().ResultRecorded() { // it was ended by hand
		l.run().Unpublish(ctx)
	}
	return nil
}

func (l *latestRun) End(ctx context.Context, outcome run.Outcome) error {
	if outcome.Ending == run.Succeeded && l.keeper.Stored().Record.RolledBack {
		outcome.Reason = "Rolled back to the content that last succeeded"
	}
	if l.ended != nil {
		l.ended(outcome)
	}
	err := l.keeper.EndRun(ctx, outcome)
	if l.Pending() {
		return err
	}
	l.ending = outcome.Ending
	if outcome.Result == nil {
		return err
	}
	hideOutputs := run.OutputMask(outcome.Result, l.keeper.Stored().Record.Sensitive)
	for _, notice := range outcome.Result.Notices {
		l.notices = append(l.notices, terminal.Printable(hideOutputs(notice)))
	}
	return err
}

func (l *latestRun) Running(ctx context.Context, progress wire.Progress) {
	l.obstacle = ""
	l.seenRunning = true
	logging.Info(ctx, "Deployment running", l.logFields(),
		map[string]any{"started_at": progress.StartedAt.Format(time.RFC3339), "host": progress.Hostname})
}

func (l *latestRun) Printed(ctx context.Context, lines []string) {
	logging.Info(ctx, "Deployment running", l.logFields(), map[string]any{"output": strings.Join(lines, "\n")})
}

func (l *latestRun) NotStarted(ctx context.Context, obstacle string) {
	l.obstacle = obstacle
	if obstacle != "" {
		logging.Warn(ctx, "Deployment not started", l.logFields(), map[string]any{"reason": obstacle})
	}
}

func (l *latestRun) logFields() map[string]any {
	stored := l.keeper.Stored()
	return map[string]any{"deployment": stored.Record.Name, "deployment_id": stored.Row.ID, "server_id": stored.Row.ServerID, "action": stored.Row.Action}
}
