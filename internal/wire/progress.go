package wire

import "time"

// Progress is sent when a run starts, and again while it prints.
type Progress struct {
	StartedAt time.Time `json:"started_at"`
	Hostname  string    `json:"hostname,omitempty"`
	// Tail is the end of the run's output, both streams together.
	Tail string `json:"tail,omitempty"`
}
