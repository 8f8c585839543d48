package deployment

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Inline is a script and files that a deployment has in place of a source config.
type Inline struct {
	Script string
	Extras wire.Extras
	// Files are those that Extras name. They are nil where they were read back, as their sources are not stored.
	Files *fileset.Set
}

// Digest stands for the script in the record, which a refresh lists for the whole project. It is empty for nil.
func (i *Inline) Digest() string {
	if i == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(jsonvalue.Canonical([]any{charset.Clean(i.Script), i.Extras})))
}

// ReadInline returns the script that a deployment was given, or nil if it has a source config.
func (d *Deployer) ReadInline(ctx context.Context, deployed *Deployment) (*Inline, error) {
	if deployed.InlineDigest == "" {
		return nil, nil
	}
	keeper, _, err := d.open(ctx, deployed.Ref())
	if err != nil {
		return nil, err
	}
	stored, err := keeper.Deployed(ctx)
	extras := stored.Content.Extras()
	extras.AnyOutputs = false
	return &Inline{Script: wire.Text(stored.Content.Config.Config), Extras: extras}, err
}
