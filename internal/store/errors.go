package store

import (
	"context"
	"errors"
)

// A store's errors wrap these, and keep their own text and causes.
var (
	ErrNotFound = errors.New("there is no such object or container")
	ErrExists   = errors.New("the object exists")
	ErrTooLarge = errors.New("the object is too large")
	ErrMismatch = errors.New("the object store received other bytes than were announced")
	// ErrKeyHidden is a container that shows no key. CheckURLs tells whether its URLs work even so.
	ErrKeyHidden = errors.New("the object store shows this user no key to sign with")
	ErrDenied    = errors.New("the object store does not allow this user that")
)

// IsNotFound reports whether the store itself said that an object or a container does not exist.
func IsNotFound(err error) bool { return errors.Is(err, ErrNotFound) }

// IgnoreNotFound is for work that has nothing to do on what is gone.
func IgnoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// Has reports whether an object exists.
func Has(ctx context.Context, objects Objects, container, name string) (bool, error) {
	_, err := objects.Stat(ctx, container, name)
	return err == nil, IgnoreNotFound(err)
}
