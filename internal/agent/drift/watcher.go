//go:build linux

// Package drift looks, between runs, at the installed files and runs the deployments' checks. What it finds goes in the status.
package drift

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/status"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Options are what a Watcher needs.
type Options struct {
	Files    *install.Installer
	Jobs     jobs.Maker
	Hooks    hook.Table
	Status   *status.Sender
	Recorder *activity.Recorder
	// ScanInterval is the time between looks at the installed files.
	ScanInterval time.Duration
	// KeepScanning is unset for an agent that stops when its runs are done.
	KeepScanning bool
	// RunChecks is unset for that one too, and while the machine's services may not have started.
	RunChecks bool
}

// Watcher looks for drift. Only the main loop calls its methods.
type Watcher struct {
	Options
	ctx         context.Context
	stop        context.CancelFunc
	deployments []string
	workers     sync.WaitGroup
	publishing  sync.Mutex
}

// Watch goes on until ctx ends. It scans once before it returns, so that the first status after a restart has no gap.
func Watch(ctx context.Context, options Options) *Watcher {
	w := &Watcher{Options: options, ctx: ctx}
	w.Files.Scan(ctx)
	w.Resume()
	return w
}

// Pause returns once no scan and no check is in progress. A check's processes are stopped as those of a cancelled run are.
func (w *Watcher) Pause() {
	w.stop()
	w.workers.Wait()
}

// Resume starts goroutines that end at once if there is nothing to watch.
func (w *Watcher) Resume() {
	w.publish()
	ctx, stop := context.WithCancel(w.ctx)
	w.stop = stop
	if w.KeepScanning {
		w.workers.Go(func() { w.scanFiles(ctx) })
	}
	if w.RunChecks {
		w.workers.Go(func() { w.runChecks(ctx) })
	}
}

// SetDeployments takes the document's list of the node's deployments. Nil says nothing about them.
func (w *Watcher) SetDeployments(ids []string) {
	unchanged := w.deployments != nil && slices.Equal(ids, w.deployments)
	if ids == nil || unchanged {
		return
	}
	w.Pause()
	w.deployments = ids
	w.Files.SetDeployments(ids)
	w.Resume()
}

func (w *Watcher) scanFiles(ctx context.Context) {
	for ctx.Err() == nil {
		hasFiles := w.Files.Scan(ctx)
		w.publish()
		if !hasFiles {
			return
		}
		pace.Sleep(ctx, pace.Jitter(w.ScanInterval))
	}
}

func (w *Watcher) runChecks(ctx context.Context) {
	for {
		check, due := w.Files.NextCheck()
		if check == nil {
			return
		}
		pace.Sleep(ctx, time.Until(due))
		if ctx.Err() != nil {
			return
		}
		code, failure := w.runCheck(ctx, check, checkTimeout)
		if ctx.Err() != nil { // it is still due after the run that has stopped it
			return
		}
		err := w.Files.Checked(check, code, failure)
		w.Recorder.SetProblem("check", err)
		w.publish()
	}
}

func (w *Watcher) publish() {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	found, names := w.Files.Drift()
	w.Status.Edit(func(current *wire.Status) { current.Drift = found })
	var lines []string
	for id, entry := range found {
		for line := range strings.SplitSeq(entry.Text, "\n") {
			lines = append(lines, names[id]+": "+line)
		}
	}
	slices.Sort(lines)
	w.Recorder.SetDrift(lines)
}
