//go:build linux

package agent

import (
	"context"
	"fmt"
	"io"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/upgrade"
)

// Check does what a start does, up to the first poll, without touching the state directory. It prints its verdict to out.
func Check(ctx context.Context, options Options, out io.Writer) error {
	from, _, err := options.openSource()
	if err != nil {
		return err
	}
	verdict := upgrade.VerdictReady
	_, err = from.Fetch(ctx)
	if err != nil {
		verdict = upgrade.VerdictPollFailed
	}
	_, _ = fmt.Fprintln(out, verdict) // a reader that has gone needs no verdict
	return err
}
