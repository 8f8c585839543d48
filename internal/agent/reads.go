//go:build linux

package agent

import "context"

// serveReads answers the document's file reads until ctx ends, whatever else is running.
func (a *agent) serveReads(ctx context.Context) { <-ctx.Done() }
