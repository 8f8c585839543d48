//go:build linux

package agent

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// DefaultScanInterval is how often the agent looks at the installed files unless it is told otherwise.
const DefaultScanInterval = 10 * time.Second

// driftWatcher looks for drift between runs, and puts what it finds in the status. Only the main loop pauses and resumes it.
type driftWatcher struct {
	*agent
	ctx         context.Context
	stop        context.CancelFunc
	deployments []string
	workers     sync.WaitGroup
	publishing  sync.Mutex
}

// watchDrift scans once before it returns, so that the first status after a restart has no gap.
func (a *agent) watchDrift(ctx context.Context) {
	a.drift = &driftWatcher{agent: a, ctx: ctx}
	a.files.Scan(ctx)
	a.drift.resume()
}

// resume starts goroutines that end at once if there is nothing to watch.
func (w *driftWatcher) resume() {
	w.publish()
	var ctx context.Context
	if ctx, w.stop = context.WithCancel(w.ctx); w.Once {
		return
	}
	w.workers.Go(func() {
		for watching := true; watching; watching = watching && sleep(ctx, jitter(w.ScanInterval)) {
			watching = w.files.Scan(ctx)
			w.publish()
		}
	})
	if !w.StatusOnly { // the machine's services may not have started yet
		w.workers.Go(func() { w.runChecks(ctx) })
	}
}

// pause returns once no scan and no check is in progress. A check's processes are stopped as those of a cancelled run are.
func (w *driftWatcher) pause() {
	w.stop()
	w.workers.Wait()
}

// setDeployments takes the document's list of the node's deployments.
func (w *driftWatcher) setDeployments(ids []string) {
	if ids == nil || w.deployments != nil && slices.Equal(ids, w.deployments) {
		return
	}
	w.pause()
	w.deployments = ids
	w.files.SetDeployments(ids)
	w.resume()
}

func (w *driftWatcher) runChecks(ctx context.Context) {
	for {
		check, due := w.files.NextCheck()
		if check == nil || !sleep(ctx, time.Until(due)) {
			return
		}
		code, failure := w.runCheck(ctx, check, checkScriptTimeout)
		if ctx.Err() != nil { // it is still due after the run that has stopped it
			return
		}
		w.recorder.setProblem("check", w.files.Checked(check, code, failure))
		w.publish()
	}
}

func (w *driftWatcher) publish() {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	drift, names := w.files.Drift()
	w.status.edit(func(current *addressedStatus) { current.status.Drift = drift })
	var lines []string
	for id, entry := range drift {
		for line := range strings.SplitSeq(entry.Text, "\n") {
			lines = append(lines, names[id]+": "+line)
		}
	}
	slices.Sort(lines)
	w.recorder.setDrift(lines)
}
