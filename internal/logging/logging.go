// Package logging lets the packages below the two front ends log, without knowing which of them they are part of.
package logging

import (
	"context"
	"sync/atomic"
)

// Func writes one entry.
type Func func(ctx context.Context, message string, fields ...map[string]any)

// Sink takes the entries of each level.
type Sink struct{ Debug, Info, Warn Func }

var sink atomic.Pointer[Sink]

// SendTo sets the process's sink. Until then entries are dropped.
func SendTo(to Sink) { sink.Store(&to) }

// Debug logs a detail, such as one request.
func Debug(ctx context.Context, message string, fields ...map[string]any) {
	if to := sink.Load(); to != nil {
		to.Debug(ctx, message, fields...)
	}
}

// Info logs progress.
func Info(ctx context.Context, message string, fields ...map[string]any) {
	if to := sink.Load(); to != nil {
		to.Info(ctx, message, fields...)
	}
}

// Warn logs a fault that does not stop the work.
func Warn(ctx context.Context, message string, fields ...map[string]any) {
	if to := sink.Load(); to != nil {
		to.Warn(ctx, message, fields...)
	}
}
