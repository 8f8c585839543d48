package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ErrSecretsNeedNode is a run with secret inputs for a server that reports no status.
var ErrSecretsNeedNode = errors.New("secret inputs need a heat_node: a server in a Heat stack has no way to publish its key")

// awaitKey returns the public key of the server's machine, once that has reported one. Unless pinned is empty, the
// key must have that fingerprint.
func (s Server) awaitKey(ctx context.Context, pinned string) (string, error) {
	if !s.Channel.Abilities().Reports {
		return "", ErrSecretsNeedNode
	}
	status, err := s.awaitAgent(ctx, "key to seal the secret inputs to")
	if err != nil {
		return "", err
	}
	if status.PublicKey == "" {
		return "", fmt.Errorf("the agent of %s reports no key to seal the secret inputs to. %s", s.Name(ctx), upgradeAdvice)
	}
	found := wire.Fingerprint(status.PublicKey)
	if pinned != "" && found != pinned {
		return "", fmt.Errorf("%s now reports the key %s, but this deployment's secrets are pinned to %s. No secret was sent. "+
			"If the machine was rebuilt or replaced on purpose, change instance_id, triggers or secret_inputs_wo_version to accept the new key",
			s.Name(ctx), found, pinned)
	}
	return status.PublicKey, nil
}

// SealForDelete seals a request's secrets to the server's machine, for a DELETE that comes later. It returns nil if there are none.
func (s Server) SealForDelete(ctx context.Context, request Request) (*wire.DeleteSecrets, error) {
	secrets, err := request.Content.SecretValues(request.Secrets)
	if err != nil || len(secrets) == 0 {
		return nil, err
	}
	key, err := s.awaitKey(ctx, request.PinnedKey)
	if err != nil {
		return nil, err
	}
	if err := s.Require(ctx, []wire.Feature{wire.FeatureDeleteSecrets}); err != nil {
		return nil, err
	}
	sealed, err := wire.SealForDelete(key, secrets)
	return &sealed, err
}
