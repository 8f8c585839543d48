//go:build linux

// Package agent is the loop of heat-agent: it polls for runs, takes each at most once, and reports how it ended.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// stopTimeout is how long a stopping agent tries to deliver its unsent results.
	stopTimeout = 3 * time.Second
	// onceTimeout is how long --once tries to deliver them. It is longer, as no later start may follow.
	onceTimeout = 30 * time.Second
)

type agent struct {
	Options
	client   *web.Client
	journal  *journal.Journal
	recorder *activityRecorder
	poller   *poller
	status   *statusSender
	results  *resultSender
	upgrader *upgrader
	files    *install.Store
	drift    *driftWatcher
	// blocked holds the runs whose cancel URL gave no clear answer, by id.
	blocked map[string]*blockedRun
	// scheduleWasClear is set once the agent has seen that no shutdown is scheduled.
	scheduleWasClear bool
}

// Run is the agent. It returns nil when ctx ends or, with Once, when all is run and delivered.
func Run(ctx context.Context, options Options) error {
	a, err := open(options)
	if err != nil {
		recordFailedStart(options, err)
		return err
	}
	defer a.journal.Close()
	a.Log.Info("started", "version", a.Version, "config", a.ConfigPath, "state", a.StateDir)
	a.upgrader.reviewTrial()
	a.recoverRuns()

	background, stopBackground := context.WithCancel(ctx)
	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()
	var workers sync.WaitGroup
	workers.Go(func() { a.results.run(sending, background.Done()) })
	workers.Go(func() { a.status.run(background) })
	a.noteFirstBoot(background) // so that the first status has it
	workers.Go(func() { a.watchFirstBoot(background) })
	workers.Go(func() { a.serveReads(background) })
	a.watchDrift(background)
	err = a.loop(ctx)
	stopBackground()
	a.drift.pause()
	// A result in flight may finish, since one that is cut off has to be sent again.
	delivering, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	context.AfterFunc(delivering, stopSending)
	workers.Wait()

	if a.Once && ctx.Err() == nil {
		return errors.Join(err, a.results.drain(delivering), a.status.flush(ctx))
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = a.results.drain(stopping) // the next start sends the rest
	a.Log.Info("stopped")
	return nil
}

func open(options Options) (*agent, error) {
	from, client, err := options.openSource()
	if err != nil {
		return nil, err
	}
	a := &agent{Options: options, client: client, blocked: map[string]*blockedRun{}}
	if a.journal, err = journal.Open(a.StateDir, a.backupPath()); err != nil {
		return nil, err
	}
	a.recorder = newActivityRecorder(options, a.journal.InstallID)
	a.poller = &poller{source: from, recorder: a.recorder}
	a.upgrader = newUpgrader(options, a.client, a.recorder)
	a.status = newStatusSender(a.client, a.recorder, wire.Status{
		Format: wire.Format, AgentVersion: a.Version, AgentSHA256: a.upgrader.running, Features: wire.Features,
		InstallID: a.journal.InstallID, PublicKey: wire.EncodePublicKey(a.journal.PrivateKey.PublicKey()),
	})
	a.results = &resultSender{agent: a, wake: make(chan struct{}, 1), attempts: map[string]*attempts{}}
	return a, nil
}

func (a *agent) loop(ctx context.Context) error {
	pace := pace{activeAt: time.Now()}
	for ctx.Err() == nil {
		began := time.Now()
		document, pollErr := a.poller.poll(ctx)
		pace.observe(time.Since(began), pollErr)

		if document.Settings != nil {
			a.drift.setDeployments(document.Settings.Deployments)
			pace.heard(time.Now(), document.Settings.Soon)
		}
		queue, err := a.prepare(ctx, document, pollErr == nil)
		wait := a.whyWait(ctx, len(queue) > 0)
		a.recorder.setProblem("waiting", wait)
		worked := err == nil && wait == nil && a.takeNext(ctx, queue)
		if worked {
			debug.FreeOSMemory()
			pace.ran(time.Now())
			if a.Once || len(queue) > 1 {
				continue
			}
		} else if a.Once {
			return errors.Join(pollErr, err, wait, a.blockedError())
		}
		sleep(ctx, jitter(pace.delay(time.Now(), a.poller.interval())))
	}
	return nil
}

// recoverRuns reports the runs that were in progress when the agent last stopped as interrupted, and cleans up after them.
func (a *agent) recoverRuns() {
	a.stopOrphans()
	a.clearWorkDirs()
	var err error
	a.files, err = install.Open(a.statePath("files"))
	a.recorder.setProblem("installed files", err)
	for _, record := range a.journal.In(journal.Running) {
		a.finish(record, wire.Result{
			Outcome: wire.Interrupted, Stderr: logTail(a.StateDir, record.ID),
			Reason: "the agent or its machine stopped during the run, which may be partly done",
		})
	}
}

// finish records a run's result, which the resultSender then delivers.
func (a *agent) finish(record journal.Record, result wire.Result) {
	if result.ExitCode == 0 && (result.Outcome != "" || result.Reason != "") {
		result.ExitCode = 1
	}
	result.InstallID = a.journal.InstallID
	result = result.Fit()
	record.Phase, record.EndedAt, record.Result, record.Resume = journal.Unsent, time.Now().UTC(), &result, nil
	a.save(record)
	a.logFor(record).Info("run ended", "result", describeResult(record))
	notify(a.results.wake)
}

// save records a change that must take effect even on a full disk: the journal then holds it in memory, and the
// failure shows as a problem in `heat-agent status`.
func (a *agent) save(record journal.Record) {
	a.recorder.setProblem("journal", a.journal.Save(record))
}

func (a *agent) logFor(record journal.Record) *slog.Logger {
	return a.Log.With("name", record.Name, "id", record.ID)
}

func describeResult(record journal.Record) string {
	switch result := record.Result; {
	case result.Outcome != "":
		return string(result.Outcome)
	case result.ExitCode != 0:
		return fmt.Sprintf("failed (exit code %d)", result.ExitCode)
	case record.ErrorOutput != "":
		return fmt.Sprintf("failed (error output %q)", record.ErrorOutput)
	}
	return "succeeded"
}
