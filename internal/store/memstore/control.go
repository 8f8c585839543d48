package memstore

import (
	"context"
	"slices"
	"time"
)

// Kind is what a write does.
type Kind string

const (
	Put             Kind = "put"
	Delete          Kind = "delete"
	MakeContainer   Kind = "make container"
	Revoke          Kind = "revoke"
	RemoveContainer Kind = "remove container"
)

// Write is one change to the store. Object is empty for a change to the container itself.
type Write struct {
	Kind              Kind
	Container, Object string
}

// Watched returns a view of the same content that calls beforeWrite for each of its writes. An error from that fails
// the write, which then changes nothing. beforeWrite may block or use the store, and is called from many goroutines.
func (s *Store) Watched(beforeWrite func(Write) error) *Store { return &Store{s.content, beforeWrite} }

func (s *Store) write(ctx context.Context, write Write, change func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.beforeWrite(write); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return change()
}

// Advance puts the store's clock forward, which ages objects and containers, and expires temporary objects and URLs.
func (s *Store) Advance(by time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ahead += by
}

// FreezeListings makes all listings show what they show now, until thaw is called.
func (s *Store) FreezeListings() (thaw func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.frozen = map[string][]string{}
	for name := range s.containers {
		s.frozen[name] = s.names(name)
	}
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.frozen = nil
	}
}

// Paths returns what the store really holds, in order: "container/" for each container, and "container/object".
func (s *Store) Paths() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var paths []string
	for container := range s.containers {
		paths = append(paths, container+"/")
		for _, name := range s.names(container) {
			paths = append(paths, container+"/"+name)
		}
	}
	slices.Sort(paths)
	return paths
}
