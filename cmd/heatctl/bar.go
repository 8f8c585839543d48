package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	// barCells keeps the whole line within 80 columns, as a carriage return cannot go back over one that has wrapped.
	barCells     = 20
	barLineWidth = 78
	redrawPause  = 100 * time.Millisecond
)

// bar shows the progress of a transfer on one line of a terminal.
type bar struct {
	to io.Writer
	// The speed counts from the first bytes, so that it leaves out the wait for the machine.
	firstAt, drawnAt time.Time
	first            int64
}

func startBar(to io.Writer) *bar {
	b := &bar{to: to}
	b.show("Waiting for the machine")
	return b
}

func (b *bar) draw(received, size int64) {
	now := time.Now()
	if b.firstAt.IsZero() {
		b.firstAt, b.first = now, received
	}
	if received < size && now.Sub(b.drawnAt) < redrawPause {
		return
	}
	b.drawnAt = now
	var speed float64
	if now.After(b.firstAt) {
		speed = float64(received-b.first) / now.Sub(b.firstAt).Seconds()
	}
	b.show(barLine(received, size, speed))
}

func (b *bar) show(line string) { fmt.Fprintf(b.to, "\r%-*s", barLineWidth, line) }

func (b *bar) end() { fmt.Fprintln(b.to) }

// barLine takes the speed in bytes a second, or 0 if that is not known.
func barLine(received, size int64, speed float64) string {
	percent := int64(100)
	if size > 0 {
		percent = 100 * received / size
	}
	filled := strings.Repeat("#", int(percent)*barCells/100)
	line := fmt.Sprintf("%3d%% [%-*s] %s of %s", percent, barCells, filled, inUnits(float64(received)), inUnits(float64(size)))
	if speed <= 0 {
		return line
	}
	line += fmt.Sprintf("  %s/s", inUnits(speed))
	if received < size {
		line += fmt.Sprintf("  %s left", roughly(time.Duration(float64(size-received)/speed)*time.Second))
	}
	return line
}

func inUnits(bytes float64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%.0f B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", bytes/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", bytes/(1<<20))
}
