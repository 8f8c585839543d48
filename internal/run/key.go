package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// awaitKey returns the public key of the server's machine, once that has reported one. Unless pinned is empty, the
// key must have that fingerprint.
func (s Server) awaitKey(ctx context.Context, pinned string) (key string, err error) {
	machine, reports := s.Channel.(channel.Reporter)
	if !reports {
		return "", errors.New("secret inputs need a heat_node: a server in a Heat stack has no way to publish its key")
	}
	var boot bootWatch
	err = openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		status, err := machine.Status(ctx)
		if err != nil {
			return false, err
		}
		if boot.observe(status); boot.cannotStartAgent(s.InstanceID) {
			return false, fmt.Errorf("%s has no key to seal the secret inputs to. %s", s.Name(ctx), boot.fatalError())
		}
		if status != nil && s.Sent(status) {
			key = status.PublicKey
		}
		return key != "", nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return "", fmt.Errorf("timed out waiting for a key to seal the secret inputs to from %s. %s", s.Name(ctx), s.Silence(ctx, machine))
	}
	if found := wire.Fingerprint(key); err == nil && pinned != "" && found != pinned {
		return "", fmt.Errorf("%s now reports the key %s, but this deployment's secrets are pinned to %s. No secret was sent. "+
			"If the machine was rebuilt or replaced on purpose, change instance_id, triggers or secret_inputs_wo_version to accept the new key",
			s.Name(ctx), found, pinned)
	}
	return key, err
}
