package s3store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	random "math/rand/v2"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

const (
	claimPrefix = "claims/"
	// A claim is used for claimUse at most, and others respect it for claimLifetime, which frees that of a killed process.
	claimUse      = 20 * time.Second
	claimLifetime = 30 * time.Second
	claimPatience = 3 * time.Minute
	claimJitter   = 300 * time.Millisecond
)

var errContended = errors.New("another process is creating the same object")

func (s *Store) Create(ctx context.Context, container, name string, body []byte) error {
	if err := s.admitWrite(ctx, container); err != nil {
		return err
	}
	conditional, err := s.hasConditionalWrites(ctx)
	if err != nil {
		return err
	}
	if conditional {
		return s.bucket.PutIfAbsent(ctx, keyOf(container, name), body)
	}
	return s.createByClaim(ctx, keyOf(container, name), body)
}

// hasConditionalWrites tries one on an object that exists, with the content that it has.
func (s *Store) hasConditionalWrites(ctx context.Context) (bool, error) {
	return s.conditional.Get(ctx, "", func() (bool, error) {
		body, err := s.checkOwner(ctx)
		if err != nil {
			return false, err
		}
		err = s.bucket.PutIfAbsent(ctx, ownerKey, body)
		switch {
		case errors.Is(err, store.ErrExists):
			return true, nil
		case bucket.IsOtherRefusal(err):
			return false, nil
		}
		return false, err
	})
}

func (s *Store) createByClaim(ctx context.Context, key string, body []byte) error {
	giveUp := time.Now().Add(claimPatience)
	for {
		err := s.tryClaim(ctx, key, body)
		if !errors.Is(err, errContended) {
			return err
		}
		if time.Now().After(giveUp) {
			return fmt.Errorf("no success with %s in %s: %w", key, claimPatience, err)
		}
		if err := openstack.Sleep(ctx, random.N(claimJitter)); err != nil {
			return err
		}
	}
}

// tryClaim writes a claim and then lists them all, so of two that overlap at least one sees the other, and steps back.
func (s *Store) tryClaim(ctx context.Context, key string, body []byte) error {
	folder := claimPrefix + key + "/"
	own := folder + rand.Text()
	defer s.dropClaim(ctx, own)
	ctx, cancel := context.WithTimeout(ctx, claimUse)
	defer cancel()
	if err := s.bucket.Put(ctx, own, nil); err != nil {
		return err
	}
	claims, err := s.bucket.List(ctx, folder)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		if claim.Age > claimLifetime {
			s.dropClaim(ctx, claim.Key)
		} else if claim.Key != own {
			return errContended
		}
	}
	_, err = s.bucket.Stat(ctx, key)
	if err == nil {
		return store.ErrExists
	}
	if !store.IsNotFound(err) {
		return err
	}
	return s.bucket.Put(ctx, key, body)
}

// dropClaim ignores failures, as the claim lapses.
func (s *Store) dropClaim(ctx context.Context, claim string) {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	_ = s.bucket.Delete(ctx, claim)
}
