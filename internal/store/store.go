// Package store is what nodes, channels and files need of an object store: objects in containers, and signed URLs to
// them. Its implementations are in the packages below it, and storetest has the contract that they all keep.
//
// A read of an object sees every write that has returned. A listing promises nothing of the kind: it may lack new
// names and show removed ones, for any length of time. So nothing waits for a listing, or takes it for proof.
package store

import (
	"context"
	"io"
	"time"
)

// These start the names of the containers to which machines may write.
const (
	// NodePrefix is followed by the node's id, a UUID.
	NodePrefix = "heat-node-"
	// RunPrefix is followed by the token of a run on a stack's server, from crypto/rand.Text.
	RunPrefix = "heat-run-"
)

// Store is one project's object store. It is safe for concurrent use.
type Store interface {
	Objects
	Containers
	URLs
	// Name tells apart the stores that a user can choose. It is empty for the one in the cloud's catalog.
	Name() string
}

// Objects reads and writes. A write to a container that does not exist fails with ErrNotFound.
type Objects interface {
	// Get fails with ErrNotFound, or with ErrTooLarge for an object of more than limit bytes.
	Get(ctx context.Context, container, name string, limit int64) (Object, error)
	// Stat is Get without the content.
	Stat(ctx context.Context, container, name string) (Info, error)
	Put(ctx context.Context, container, name string, body []byte) error
	// PutTemporary writes an object that the store may remove after its lifetime. Not every store does.
	PutTemporary(ctx context.Context, container, name string, body []byte, lifetime time.Duration) error
	// Create fails with ErrExists if there is such an object, which can be from its own earlier try. It is slower than Put.
	Create(ctx context.Context, container, name string, body []byte) error
	// Upload keeps nothing, and fails with ErrMismatch, unless what arrives has the stream's MD5.
	Upload(ctx context.Context, container, name string, stream Stream) error
	// Copy works within the store, and fails with ErrNotFound if there is no source. size is the source's, to time the wait.
	Copy(ctx context.Context, container, source, name string, size int64) error
	// Delete succeeds if the object or its container is already gone.
	Delete(ctx context.Context, container, name string) error
	// List returns all names that start with prefix, in order. It fails with ErrNotFound if the container is gone.
	List(ctx context.Context, container, prefix string) ([]string, error)
}

// Containers makes and removes containers. Each is the project's own, whatever other projects let it see.
type Containers interface {
	// FindShared names the container that all of the project's nodes share, or fails with ErrNotFound. It writes nothing.
	FindShared(ctx context.Context) (string, error)
	// OpenShared is FindShared, but makes the container if need be.
	OpenShared(ctx context.Context) (string, error)
	// SetUp runs work that calls MakeContainer. If the store turns out to be of no use, an empty shared container goes again.
	SetUp(ctx context.Context, work func() error) error
	// MakeContainer returns a signer whose URLs work. The container may be left from a try that handed out no URL.
	MakeContainer(ctx context.Context, name string) (Signer, Signing, error)
	// HasContainer may still be true of one that was removed a short while ago, or by another process.
	HasContainer(ctx context.Context, name string) (bool, error)
	// ContainerAge goes by the store's clock.
	ContainerAge(ctx context.Context, name string) (time.Duration, error)
	ListContainers(ctx context.Context, prefix string) ([]string, error)
	// RemoveContainer removes a container with its objects, and revokes its URLs if the store Revokes. known names
	// objects that must go even if the listing lacks them. It succeeds if the container is already gone.
	RemoveContainer(ctx context.Context, name string, known ...string) error
}

// URLs gives machines access to single objects.
type URLs interface {
	// Signer signs as MakeContainer's signer did. It fails with ErrKeyHidden, or a *KeyError if the store no longer takes such URLs.
	// A store with Renewals signs with the key that it has now.
	Signer(ctx context.Context, container string, signing Signing) (Signer, error)
	// SharedSigner signs for the shared container, for machines whose own container has this signing.
	SharedSigner(ctx context.Context, signing Signing) (Signer, error)
	// CheckURLs needs only the right to read. sample is one of the URLs that were signed for the container.
	CheckURLs(ctx context.Context, container string, signing Signing, sample string) (URLCheck, error)
	// Addresses makes no request to the store.
	Addresses(ctx context.Context) (Addresses, error)
	// Revokes reports whether a container's URLs are refused once it is removed. Otherwise a GET finds nothing, and a
	// PUT leaves an object that no container has, until the store sweeps it up.
	Revokes() bool
	// Renewals is for a store whose URLs cannot last Forever. Any other returns false.
	Renewals() (Renewals, bool)
}

// Info describes an object.
type Info struct {
	// ETag changes with the content.
	ETag     string
	Modified time.Time
	// Age goes by the store's clock alone, as ours may differ.
	Age time.Duration
}

// Object is an object with its content.
type Object struct {
	Info
	Body []byte
}

// Stream is content that is read as it is sent. It is not empty.
type Stream struct {
	Size int64
	MD5  []byte
	// Open is called for each try.
	Open func() (io.ReadCloser, error)
}
