package s3store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

const (
	ownerKey     = "owner"
	ownerFormat  = 1
	longestOwner = 4 << 10
)

// privateProbes begin as the keys of nodes and of files do, so that a policy which opens those opens them too.
var privateProbes = []string{store.NodePrefix + "probe/", sharedPrefix + "probe/"}

// owner keeps a bucket to one Heat. Another would know none of its runs and files, and sweep them up.
type owner struct {
	Format    int    `json:"format"`
	ProjectID string `json:"project_id"`
	Region    string `json:"region"`
}

func (s *Store) ownOwner(ctx context.Context) (owner, error) {
	scope, err := s.cloud.Scope(ctx)
	return owner{ownerFormat, scope.ProjectID, scope.Region}, err
}

// readOwner returns the stored object if it names this project. It fails with ErrNotFound if the bucket is new.
func (s *Store) readOwner(ctx context.Context) ([]byte, error) {
	own, err := s.ownOwner(ctx)
	if err != nil {
		return nil, err
	}
	object, err := s.bucket.Get(ctx, ownerKey, longestOwner)
	if err != nil && !errors.Is(err, store.ErrTooLarge) {
		return nil, err
	}
	var stored owner
	if err := json.Unmarshal(object.Body, &stored); err != nil || stored.Format != ownerFormat {
		return nil, fmt.Errorf("the S3 bucket %q has an object %q that this provider cannot read; it needs a bucket of its own", s.bucket.Name(), ownerKey)
	}
	if stored != own {
		return nil, fmt.Errorf("the S3 bucket %q serves project %q in region %q, and this is project %q in region %q. Give each a bucket of its own. "+
			"If the first has no more use for this one, empty it", s.bucket.Name(), stored.ProjectID, stored.Region, own.ProjectID, own.Region)
	}
	return object.Body, nil
}

// claimBucket takes a bucket that has no owner yet.
func (s *Store) claimBucket(ctx context.Context) ([]byte, error) {
	own, err := s.ownOwner(ctx)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(own)
	if err != nil {
		return nil, err
	}
	err = s.bucket.PutIfAbsent(ctx, ownerKey, body)
	if bucket.IsOtherRefusal(err) {
		err = s.bucket.Put(ctx, ownerKey, body)
	}
	if err != nil && !errors.Is(err, store.ErrExists) {
		return nil, err
	}
	return s.readOwner(ctx)
}

// checkOwner comes before a process's first write, and is short: the bucket is this project's, and has not been opened to everyone.
func (s *Store) checkOwner(ctx context.Context) ([]byte, error) {
	return s.owner.Get(ctx, "", func() ([]byte, error) {
		body, err := s.readOwner(ctx)
		if store.IsNotFound(err) {
			body, err = s.claimBucket(ctx)
		}
		if err != nil {
			return nil, err
		}
		if err := s.bucket.CheckUnreadable(ctx, ownerKey, body); err != nil {
			return nil, err
		}
		return body, s.bucket.CheckUnlisted(ctx, "")
	})
}

// checkBucket comes before a process's first container, and tries all that anyone may and may not do.
func (s *Store) checkBucket(ctx context.Context) error {
	_, err := s.checked.Get(ctx, "", func() (none struct{}, err error) {
		if _, err := s.checkOwner(ctx); err != nil {
			return none, err
		}
		for _, prefix := range privateProbes {
			if err := s.bucket.CheckPrivate(ctx, prefix); err != nil {
				return none, err
			}
		}
		return none, s.bucket.CheckPublic(ctx)
	})
	return err
}

func (s *Store) admitWrite(ctx context.Context, container string) error {
	if err := s.require(ctx, container); err != nil {
		return err
	}
	_, err := s.checkOwner(ctx)
	return err
}
