package channel

import (
	"context"
	"time"
)

// Upgrader is a Reporter whose agent can be told to replace itself.
type Upgrader interface {
	// WantedAgent returns the SHA-256 of the agent that the machine has been told to run, or "".
	WantedAgent(ctx context.Context) (string, error)
}

// FileServer is a Channel whose server can fetch files from the project's store.
type FileServer interface {
	// FilesURL returns the wire.Delivery.FilesURL for a manifest that the store holds.
	FilesURL(ctx context.Context, manifest string, expires time.Time) (string, error)
}
