package deploy

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// awaitKey returns the public key of the deployment's machine, once that has reported one.
func (d *Deployer) awaitKey(ctx context.Context, t *tracked, spec Spec) (key string, err error) {
	if t.record.InStack {
		return "", errors.New("secret inputs need a heat_node: a server in a Heat stack has no way to publish its key")
	}
	expected := &tracked{record: record{InstanceID: spec.InstanceID}, channel: t.channel}
	err = openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		status, err := t.channel.Status(ctx)
		if status != nil && expected.isOwnMachine(status) {
			key = status.PublicKey
		}
		return key != "", err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return "", fmt.Errorf("timed out waiting for a key to seal the secret inputs to from %s. %s", t.server(ctx), expected.silence(ctx))
	}
	if found := wire.Fingerprint(key); err == nil && spec.PinnedKey != "" && found != spec.PinnedKey {
		return "", fmt.Errorf("%s now reports the key %s, but this deployment's secrets are pinned to %s. No secret was sent. "+
			"If the machine was rebuilt or replaced on purpose, change instance_id, triggers or secret_inputs_wo_version to accept the new key",
			t.server(ctx), found, spec.PinnedKey)
	}
	return key, err
}
