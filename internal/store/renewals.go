package store

import (
	"context"
	"time"
)

// Renewals is what it takes to keep a machine supplied with URLs where none lasts for ever: a place that it can read
// with no signature, and ways to tell when its URLs need signing again.
type Renewals interface {
	// Public names a container that always exists, and whose objects anyone can read who knows their names.
	Public() string
	// PublicURL is where machines read an object of that container.
	PublicURL(name string) string
	// KeyID identifies the key with which this process signs. The key cannot be worked out from it.
	KeyID(ctx context.Context) (string, error)
	// Sample returns a URL for GET that works until it expires or this process's key is withdrawn. It is for Accepts.
	Sample(ctx context.Context, container, object string, expires time.Time) (string, error)
	// Accepts reports whether the store still takes a Sample, which another key may have signed.
	Accepts(ctx context.Context, sample string) (bool, error)
	// MayWrite reports whether this process's key could sign URLs for PUT. It stores nothing.
	MayWrite(ctx context.Context) (bool, error)
}
