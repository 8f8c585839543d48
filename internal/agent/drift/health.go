//go:build linux

package drift

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
)

const (
	healthPause = time.Second
	// healthOutputBytes is how much of the end of a check's last output a failed run gets.
	healthOutputBytes = 8 << 10
)

// AwaitHealthy tries a run's check until it passes, or the run's healthy_timeout is over. It then writes the check's
// last output to the job's stderr: unlike between runs, the job's mask knows the secrets.
func (c Checker) AwaitHealthy(ctx context.Context, job hook.Job, run install.Run) error {
	timeout := job.Config.Extras().HealthyTimeout()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	check := attempt{
		config: *run.Check, limit: min(checkTimeout, timeout), outputBytes: healthOutputBytes,
		mask: job.Mask, maskedID: job.Config.Delivery.DeploymentID,
		provideFiles: func(ctx context.Context, dir string) error { return c.Files.ProvideRunFiles(ctx, run, dir) },
	}
	last := c.try(ctx, check)
	if last.code != 0 {
		_, _ = fmt.Fprintf(job.Stderr, "heat-agent: waiting up to %s for the check to pass\n", timeout)
	}
	for last.code != 0 {
		pace.Sleep(ctx, healthPause)
		if ctx.Err() != nil {
			_, _ = fmt.Fprintln(job.Stderr, strings.TrimSpace("heat-agent: "+last.failure+"\n"+last.said))
			return fmt.Errorf("the check did not pass within the healthy_timeout of %s", timeout)
		}
		next := c.try(ctx, check)
		if next.code == 0 || ctx.Err() == nil { // one that the timeout has cut short says less than the one before
			last = next
		}
	}
	return nil
}
