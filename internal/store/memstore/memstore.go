// Package memstore is a store in memory, for tests. It keeps the contract in storetest.
package memstore

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Store is one process's view of the content. Watched gives further views of the same content.
type Store struct {
	*content
	beforeWrite func(Write) error
}

var _ store.Store = (*Store)(nil)

type content struct {
	mutex      sync.Mutex
	containers map[string]*container
	// ahead is how far the store's clock is from the real one.
	ahead time.Duration
	// frozen holds what listings show while they lag, by container. It is nil while they are exact.
	frozen map[string][]string
}

type container struct {
	key     string
	made    time.Time
	objects map[string]object
}

type object struct {
	body              []byte
	modified, expires time.Time
}

// New returns an empty store.
func New() *Store {
	return &Store{&content{containers: map[string]*container{}}, func(Write) error { return nil }}
}

func (c *content) now() time.Time { return time.Now().Add(c.ahead) }

func notFound(path ...string) error {
	return fmt.Errorf("%s: %w", strings.Join(path, "/"), store.ErrNotFound)
}

// find needs the mutex.
func (c *content) find(containerName, name string) (object, bool) {
	in := c.containers[containerName]
	if in == nil {
		return object{}, false
	}
	found, exists := in.objects[name]
	return found, exists && c.now().Before(found.expires)
}

// put needs the mutex.
func (c *content) put(containerName, name string, body []byte, expires time.Time) error {
	in := c.containers[containerName]
	if in == nil {
		return notFound(containerName)
	}
	in.objects[name] = object{bytes.Clone(body), c.now(), expires}
	return nil
}

// names needs the mutex.
func (c *content) names(containerName string) []string {
	names := slices.Sorted(maps.Keys(c.containers[containerName].objects))
	return slices.DeleteFunc(names, func(name string) bool {
		_, exists := c.find(containerName, name)
		return !exists
	})
}

func withPrefix(names []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func (s *Store) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	if err := ctx.Err(); err != nil {
		return store.Object{}, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	found, exists := s.find(container, name)
	if !exists {
		return store.Object{}, notFound(container, name)
	}
	if int64(len(found.body)) > limit {
		return store.Object{}, fmt.Errorf("%s/%s: %w", container, name, store.ErrTooLarge)
	}
	info := store.Info{ETag: fmt.Sprintf("%x", md5.Sum(found.body)), Modified: found.modified, Age: s.now().Sub(found.modified)}
	return store.Object{Info: info, Body: bytes.Clone(found.body)}, nil
}

func (s *Store) Stat(ctx context.Context, container, name string) (store.Info, error) {
	const anySize = 1 << 62
	found, err := s.Get(ctx, container, name, anySize)
	return found.Info, err
}

func (s *Store) Put(ctx context.Context, container, name string, body []byte) error {
	return s.write(ctx, Write{Put, container, name}, func() error { return s.put(container, name, body, store.Forever) })
}

func (s *Store) PutTemporary(ctx context.Context, container, name string, body []byte, lifetime time.Duration) error {
	return s.write(ctx, Write{Put, container, name}, func() error { return s.put(container, name, body, s.now().Add(lifetime)) })
}

func (s *Store) Create(ctx context.Context, container, name string, body []byte) error {
	return s.write(ctx, Write{Put, container, name}, func() error {
		if _, exists := s.find(container, name); exists {
			return store.ErrExists
		}
		return s.put(container, name, body, store.Forever)
	})
}

func (s *Store) Upload(ctx context.Context, container, name string, stream store.Stream) error {
	source, err := stream.Open()
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	body, err := io.ReadAll(io.LimitReader(source, stream.Size))
	if err != nil {
		return err
	}
	if int64(len(body)) < stream.Size {
		return io.ErrUnexpectedEOF
	}
	sum := md5.Sum(body)
	if !bytes.Equal(sum[:], stream.MD5) {
		return store.ErrMismatch
	}
	return s.Put(ctx, container, name, body)
}

func (s *Store) Copy(ctx context.Context, container, source, name string, _ int64) error {
	return s.write(ctx, Write{Put, container, name}, func() error {
		found, exists := s.find(container, source)
		if !exists {
			return notFound(container, source)
		}
		return s.put(container, name, found.body, store.Forever)
	})
}

func (s *Store) Delete(ctx context.Context, container, name string) error {
	return s.write(ctx, Write{Delete, container, name}, func() error {
		if in := s.containers[container]; in != nil {
			delete(in.objects, name)
		}
		return nil
	})
}

func (s *Store) List(ctx context.Context, container, prefix string) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.containers[container] == nil {
		return nil, notFound(container)
	}
	if s.frozen != nil {
		return withPrefix(s.frozen[container], prefix), nil
	}
	return withPrefix(s.names(container), prefix), nil
}
