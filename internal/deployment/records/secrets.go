package records

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (a *withArchive) SetDeleteSecrets(ctx context.Context, secrets *wire.DeleteSecrets) error {
	entry, err := a.readEntry(ctx)
	if err != nil {
		return err
	}
	entry.DeleteSecrets = secrets
	return a.writeEntry(ctx, entry)
}

func (*heatAlone) SetDeleteSecrets(context.Context, *wire.DeleteSecrets) error {
	return run.ErrSecretsNeedNode
}
