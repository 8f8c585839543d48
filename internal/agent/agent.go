//go:build linux

// Package agent is the loop of heat-agent: it polls for runs, takes each at most once, and reports how it ended.
// Each part of that work is a package below this one.
package agent

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/commands"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/disk"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/drift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/poll"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/reads"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/results"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/runner"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/selinux"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/status"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/upgrade"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/workdir"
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
	machine  machine.Machine
	source   source.Source
	client   *web.Client
	journal  *journal.Journal
	recorder *activity.Recorder
	poller   *poll.Poller
	status   *status.Sender
	results  *results.Sender
	upgrader *upgrade.Upgrader
	jobs     jobs.Maker
	files    *install.Installer
	runner   *runner.Runner
	commands *commands.Server
	drift    *drift.Watcher
	blocked  blockedRuns
	// scheduleWasClear is set once the agent has seen that no shutdown is scheduled.
	scheduleWasClear bool
}

// Run is the agent. It returns nil when ctx ends or, with Once, when all is run and delivered.
func Run(ctx context.Context, options Options) error {
	a, err := open(options)
	if err != nil {
		activity.RecordFailedStart(options.StateDir, activity.Agent{Version: options.Version, ConfigPath: options.ConfigPath}, err)
		return err
	}
	defer a.journal.Close()
	a.Log.Info("started", "version", a.Version, "config", a.ConfigPath, "state", a.StateDir)
	// This comes first, so that the extra start does not count against a new agent.
	if a.machine.IsService && !a.StatusOnly && !a.Once {
		restart, err := selinux.Unconfine(ctx)
		if restart {
			a.Log.Info("exiting, so that systemd starts the agent in an unconfined SELinux domain")
			return nil
		}
		a.recorder.SetProblem("SELinux", err)
	}
	a.upgrader.ReviewTrial()
	a.recoverRuns()
	a.runner = &runner.Runner{
		StateDir: a.StateDir, RebootCommand: a.RebootCommand, Machine: a.machine, Journal: a.journal, Client: a.client,
		Jobs: a.jobs, Hooks: a.Hooks, Files: a.files, Outlook: a.outlook, Disks: disk.NewSyncer(), Results: a.results, Recorder: a.recorder, Log: a.Log,
	}

	background, stopBackground := context.WithCancel(ctx)
	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()
	var workers sync.WaitGroup
	workers.Go(func() { a.results.Run(sending, background.Done()) })
	a.startReporting(background, &workers)
	if !a.Once {
		workers.Go(func() { a.commands.Serve(background) })
	}
	err = a.loop(ctx)
	stopBackground()
	a.drift.Pause()
	// A result in flight may finish, since one that is cut off has to be sent again.
	delivering, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	context.AfterFunc(delivering, stopSending)
	workers.Wait()

	if a.Once && ctx.Err() == nil {
		resultsErr := a.results.Drain(delivering)
		statusErr := a.status.Flush(ctx)
		return errors.Join(err, resultsErr, statusErr)
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = a.results.Drain(stopping) // the next start sends the rest
	a.Log.Info("stopped")
	return nil
}

// open locks the state directory, and puts together the parts that change nothing on the machine.
func open(options Options) (*agent, error) {
	from, client, err := options.openSource()
	if err != nil {
		return nil, err
	}
	a := &agent{Options: options, source: from, client: client}
	a.journal, err = journal.Open(a.StateDir, a.backupPath())
	if err != nil {
		return nil, err
	}
	isService := a.StateDir == SystemStateDir
	a.machine = machine.Machine{Root: a.Root, InstanceIDFile: a.InstanceIDFile, BootIDFile: a.BootIDFile, IsService: isService}
	a.recorder = activity.NewRecorder(a.StateDir, a.Log, activity.Agent{Version: a.Version, ConfigPath: a.ConfigPath, InstallID: a.journal.InstallID})
	a.blocked = blockedRuns{recorder: a.recorder, byID: map[string]*blockedRun{}}
	a.upgrader = upgrade.New(a.StateDir, client, a.recorder, a.Log)
	a.status = status.NewSender(client, a.recorder, wire.Status{
		Format: wire.Format, AgentVersion: a.Version, AgentSHA256: a.upgrader.Running(), Features: wire.Features,
		InstallID: a.journal.InstallID, PublicKey: wire.EncodePublicKey(a.journal.PrivateKey.PublicKey()),
	})
	// The provider asks whether a machine is there by changing the status's URL, and one that is busy must answer too.
	a.poller = poll.New(from, a.recorder, func(settings wire.Settings) { a.status.SetURL(settings.StatusURL) })
	a.results = results.NewSender(results.Options{
		Journal: a.journal, Client: client, Reporter: a.Reporter, Poller: a.poller, Machine: a.machine, Recorder: a.recorder, Log: a.Log,
	})
	a.jobs = jobs.Maker{
		StateDir: a.StateDir, Key: a.journal.PrivateKey, Machine: a.machine, NodeEnvironment: from.Environment(), Log: a.Log,
		Dirs: workdir.Dirs{StateDir: a.StateDir, SecretDir: a.SecretDir, IsService: isService, Recorder: a.recorder},
	}
	a.commands = commands.NewServer(commands.Options{
		Poller: a.poller, Client: client, Reporter: a.Reporter, Jobs: a.jobs, Machine: a.machine, InstallID: a.journal.InstallID, Log: a.Log,
	})
	return a, nil
}

// recoverRuns reports the runs that were in progress when the agent last stopped as interrupted, and cleans up after them.
func (a *agent) recoverRuns() {
	a.jobs.StopOrphans()
	a.jobs.Dirs.Clear()
	var err error
	a.files, err = install.Open(filepath.Join(a.StateDir, "files"))
	a.recorder.SetProblem("installed files", err)
	for _, record := range a.journal.In(journal.Running) {
		a.results.Finish(record, wire.Result{
			Outcome: wire.Interrupted, Stderr: output.LogTail(a.StateDir, record.ID),
			Reason: "the agent or its machine stopped during the run, which may be partly done",
		})
	}
}

// startReporting starts what tells the provider about the machine: the status, with its first boot and drift, and file reads.
func (a *agent) startReporting(ctx context.Context, workers *sync.WaitGroup) {
	workers.Go(func() { a.status.Run(ctx) })

	firstBoot := status.FirstBoot{Sender: a.status, Machine: a.machine, StatusOnly: a.StatusOnly}
	firstBoot.Note(ctx) // so that the first status has it
	workers.Go(func() { firstBoot.Watch(ctx) })

	server := &reads.Server{
		Poller: a.poller, Client: a.client, Reporter: a.Reporter, Machine: a.machine, InstallID: a.journal.InstallID, Log: a.Log, AnswerLast: a.Once,
	}
	workers.Go(func() { server.Serve(ctx) })

	a.drift = drift.Watch(ctx, drift.Options{
		Files: a.files, Jobs: a.jobs, Hooks: a.Hooks, Status: a.status, Recorder: a.recorder,
		ScanInterval: a.ScanInterval, KeepScanning: !a.Once, RunChecks: !a.Once && !a.StatusOnly,
	})
}
