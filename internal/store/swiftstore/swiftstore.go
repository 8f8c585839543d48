// Package swiftstore is the store behind the Object Storage API, as Swift and Ceph RadosGW serve it.
package swiftstore

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Store is a project's account.
type Store struct {
	cloud *openstack.Cloud
	swift *swift.Client

	sharedFound, sharedOpened keyed.Cache[string]
	sharedSigners             keyed.Cache[swift.Signer]
	accountKeys               keyed.Cache[swift.Keys]
	// firstListing is the account's first listing of each kind of container, and owned has those that are known to exist.
	firstListing keyed.Cache[[]string]
	owned        sync.Map
	// settingUp is read-locked by each SetUp.
	settingUp sync.RWMutex
	swept     sync.Once
}

var _ store.Store = (*Store)(nil)

// New makes no request. Signed URLs start with nodeEndpoint, or else with the service's public endpoint.
func New(cloud *openstack.Cloud, nodeEndpoint string) *Store {
	return &Store{cloud: cloud, swift: swift.New(cloud, nodeEndpoint)}
}

// translate makes the client's errors match those of package store as well.
func translate(err error) error {
	var kind error
	switch {
	case openstack.IsNotFound(err):
		kind = store.ErrNotFound
	case openstack.HasStatus(err, http.StatusForbidden), openstack.IsRefusedToReader(err):
		kind = store.ErrDenied
	case errors.Is(err, openstack.ErrReplyTooLarge):
		kind = store.ErrTooLarge
	case errors.Is(err, swift.ErrExists):
		kind = store.ErrExists
	case errors.Is(err, swift.ErrMismatch):
		kind = store.ErrMismatch
	default:
		return err
	}
	return &openstack.RewordedError{Text: err.Error(), Err: errors.Join(err, kind)}
}

func infoOf(object swift.Object) store.Info {
	return store.Info{ETag: object.ETag, Modified: object.Modified, Age: object.Age}
}

func (s *Store) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	object, err := s.swift.GetObject(ctx, container, name, limit, "")
	return store.Object{Info: infoOf(object), Body: object.Body}, translate(err)
}

func (s *Store) Stat(ctx context.Context, container, name string) (store.Info, error) {
	object, err := s.swift.HeadObject(ctx, container, name)
	return infoOf(object), translate(err)
}

func (s *Store) Put(ctx context.Context, container, name string, body []byte) error {
	return translate(s.swift.PutObject(ctx, container, name, body, 0))
}

func (s *Store) PutTemporary(ctx context.Context, container, name string, body []byte, lifetime time.Duration) error {
	return translate(s.swift.PutObject(ctx, container, name, body, max(lifetime, time.Millisecond)))
}

func (s *Store) Create(ctx context.Context, container, name string, body []byte) error {
	return translate(s.swift.CreateObject(ctx, container, name, body))
}

func (s *Store) Upload(ctx context.Context, container, name string, stream store.Stream) error {
	return translate(s.swift.Upload(ctx, container, name, openstack.Stream{Size: stream.Size, Open: stream.Open}, stream.MD5))
}

func (s *Store) Copy(ctx context.Context, container, source, name string, size int64) error {
	return translate(s.swift.CopyObject(ctx, container, source, name, size))
}

func (s *Store) Delete(ctx context.Context, container, name string) error {
	return translate(s.swift.DeleteObject(ctx, container, name))
}

func (s *Store) List(ctx context.Context, container, prefix string) ([]string, error) {
	names, err := s.swift.ListObjects(ctx, container, prefix)
	return names, translate(err)
}
