// Package keyed gives each key its own lock or its own remembered value.
package keyed

import (
	"context"
	"sync"
)

// Locks is a set of mutexes. The zero value is ready.
type Locks struct{ channels sync.Map }

// Lock waits for the key's lock, or for ctx to end.
func (l *Locks) Lock(ctx context.Context, key string) (unlock func(), err error) {
	stored, _ := l.channels.LoadOrStore(key, make(chan struct{}, 1))
	held := stored.(chan struct{})
	select {
	case held <- struct{}{}:
		return func() { <-held }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Cache remembers one value for each key. The zero value is ready.
type Cache[V any] struct {
	locks  Locks
	values sync.Map
}

// Get returns the key's value, and calls load if there is none. Callers share one load; a failure is not remembered.
func (c *Cache[V]) Get(ctx context.Context, key string, load func() (V, error)) (value V, err error) {
	unlock, err := c.locks.Lock(ctx, key)
	if err != nil {
		return value, err
	}
	defer unlock()
	if stored, found := c.Peek(key); found {
		return stored, nil
	}
	value, err = load()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}

// Peek returns the key's value if there is one, and waits for no load.
func (c *Cache[V]) Peek(key string) (value V, found bool) {
	stored, found := c.values.Load(key)
	if found {
		value = stored.(V)
	}
	return value, found
}

// Put remembers a value.
func (c *Cache[V]) Put(key string, value V) { c.values.Store(key, value) }

// Forget makes the next Get load anew.
func (c *Cache[V]) Forget(key string) { c.values.Delete(key) }
