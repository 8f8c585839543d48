package wire

import "time"

const (
	// LinesWanted ends the InputProgressURL of a provider that reads Lines. As a URL's fragment, it reaches no server.
	LinesWanted = "#lines"
	// MaxLinesBytes limits the Text of Lines.
	MaxLinesBytes = 256 << 10
	// MaxLineBytes limits one line. A longer one loses its end, and has LineCut in its place.
	MaxLineBytes = 16 << 10
	LineCut      = " [the rest of the line was cut]"
	// MaxProgressBytes limits a Progress with Lines, in which JSON may take six bytes for one.
	MaxProgressBytes = 6*MaxLinesBytes + MaxStatusBytes
)

// Progress is sent when a run starts, and again while it prints.
type Progress struct {
	StartedAt time.Time `json:"started_at"`
	Hostname  string    `json:"hostname,omitempty"`
	// Tail is the end of the run's output, both streams together.
	Tail string `json:"tail,omitempty"`
	// Lines is set only for a provider that has asked with LinesWanted.
	Lines Lines `json:"lines,omitzero"`
	// Command is set, in place of Tail and Lines, for a command.
	Command *CommandReport `json:"command,omitempty"`
}

// Lines are a run's latest whole lines, from both streams. Each report repeats some of the one before, as it replaces
// that one and the reader may have missed it.
type Lines struct {
	// Before counts the run's earlier lines, so that a reader can tell which it has had and how many it has missed.
	Before int64 `json:"before"`
	// Text ends each line with a newline.
	Text string `json:"text"`
}
