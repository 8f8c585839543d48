// Package s3store is the store in one S3 bucket. An object's key is CONTAINER/OBJECT. Beside those the bucket has:
//
//	owner            the project and region that the bucket serves
//	containers/NAME  a marker, by which alone a container exists, since old URLs can still write under its name
//	claims/…         who is creating an object, on a server that has no conditional write
//	public/…         the one container that anyone can read, and that has no marker
package s3store

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

const publicContainer = "public"

// Store is a project's bucket.
type Store struct {
	cloud  *openstack.Cloud
	bucket *bucket.Client

	// owner holds the object of that name, once the bucket is known to be fit for writes.
	owner        keyed.Cache[[]byte]
	checked      keyed.Cache[struct{}]
	guard        keyed.Cache[bucket.Guard]
	conditional  keyed.Cache[bool]
	writable     keyed.Cache[bool]
	firstListing keyed.Cache[struct{}]
	// known says of a container whether it existed when this process last looked.
	known sync.Map
	swept sync.Once
}

var _ store.Store = (*Store)(nil)

// New completes the settings from the environment, and makes no request.
func New(cloud *openstack.Cloud, settings bucket.Settings) *Store {
	return &Store{cloud: cloud, bucket: bucket.New(cloud, settings)}
}

func keyOf(container, name string) string { return container + "/" + name }

// Name is the bucket's URL.
func (s *Store) Name() string { return s.bucket.Addresses().Own }

func (s *Store) Addresses(ctx context.Context) (store.Addresses, error) {
	return s.bucket.Addresses(), s.bucket.CheckSettings(ctx)
}

func (s *Store) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	return s.bucket.Get(ctx, keyOf(container, name), limit)
}

func (s *Store) Stat(ctx context.Context, container, name string) (store.Info, error) {
	return s.bucket.Stat(ctx, keyOf(container, name))
}

func (s *Store) Put(ctx context.Context, container, name string, body []byte) error {
	if err := s.admitWrite(ctx, container); err != nil {
		return err
	}
	return s.bucket.Put(ctx, keyOf(container, name), body)
}

// PutTemporary is Put, as no object of S3 expires by a header.
func (s *Store) PutTemporary(ctx context.Context, container, name string, body []byte, _ time.Duration) error {
	return s.Put(ctx, container, name, body)
}

func (s *Store) Upload(ctx context.Context, container, name string, stream store.Stream) error {
	if err := s.admitWrite(ctx, container); err != nil {
		return err
	}
	return s.bucket.Upload(ctx, keyOf(container, name), stream)
}

func (s *Store) Copy(ctx context.Context, container, source, name string, size int64) error {
	if err := s.admitWrite(ctx, container); err != nil {
		return err
	}
	return s.bucket.Copy(ctx, keyOf(container, source), keyOf(container, name), size)
}

func (s *Store) Delete(ctx context.Context, container, name string) error {
	return s.bucket.Delete(ctx, keyOf(container, name))
}

func (s *Store) List(ctx context.Context, container, prefix string) ([]string, error) {
	entries, err := s.bucket.List(ctx, keyOf(container, prefix))
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 || !s.isKnown(container) {
		if err := s.require(ctx, container); err != nil {
			return nil, err
		}
	}
	return namesAfter(keyOf(container, ""), entries), nil
}

func namesAfter(prefix string, entries []bucket.Entry) (names []string) {
	for _, entry := range entries {
		names = append(names, strings.TrimPrefix(entry.Key, prefix))
	}
	return names
}
