//go:build linux

// Package source says where the agent's runs come from, and reads the document that lists them.
package source

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

// Source gives the agent its document. Only TakenEarlier may be called beside another method.
type Source interface {
	// Fetch returns what it could get. The document is complete only if the error is nil.
	Fetch(ctx context.Context) (Document, error)
	// Move fetches from now on as a document's Transport asks, also after a restart.
	Move(transport json.RawMessage) error
	// Names lists the collectors in use, for people to read.
	Names() []string
	// Interval is the time between polls, unless the document's settings give one.
	Interval() time.Duration
	// Environment returns the variables that the configuration file sets.
	Environment() map[string]string
	// TakenEarlier reports whether an agent that the machine had before this one took a run, and when.
	TakenEarlier(id string) (at time.Time, taken bool)
}

// Options say where a Source finds its files.
type Options struct {
	ConfigPath, StateDir string
	// Root is the directory under which all other files are.
	Root      string
	UserAgent string
	Log       *slog.Logger
}

// Opener reads the agent's configuration file. It returns the source that the file describes, and a client that
// trusts the certificate authorities that it names. It writes nothing.
type Opener func(Options) (Source, *web.Client, error)
