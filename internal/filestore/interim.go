package filestore

import (
	"context"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// These serve the deployment package until it names owners itself.

func DeploymentHolder(nodeID, key string) string { return string(DeploymentOwner(nodeID, key)) }

func (s *Store) Put(ctx context.Context, holder string, set *fileset.Set) error {
	return s.Upload(ctx, Owner(holder), set)
}

func (s *Store) Hold(ctx context.Context, holder, manifest string) error {
	return s.Copy(ctx, Owner(holder), s.AnyCopy(ctx, configKind, manifest))
}

func (s *Store) Release(ctx context.Context, holder string, keep ...string) error {
	return s.Keep(ctx, Owner(holder), keep...)
}

func (s *Store) Manifest(ctx context.Context, digest string) (wire.Manifest, error) {
	return s.ManifestOf(ctx, s.AnyCopy(ctx, "", digest))
}

// AnyCopy prefers an owner whose name starts with prefix.
func (s *Store) AnyCopy(ctx context.Context, prefix, manifest string) Ref {
	found := Ref{"none", manifest}
	in, err := s.find(ctx)
	if err != nil {
		return found
	}
	names, _ := in.list(ctx, partPrefix)
	for _, name := range names {
		owner, matches := strings.CutSuffix(name, "."+manifestPart+manifest)
		if matches && !found.Owner.is(prefix) || matches && found.Owner == "none" {
			found.Owner = Owner(owner)
		}
	}
	return found
}
